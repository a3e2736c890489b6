import grimp
import networkx as nx

PACKAGES = ("cypher", "kg", "embeddings", "gnn", "risk", "ui")


def test_no_modules_import_one_another_in_a_circle():
    """Imports inside functions and those for type checking count too."""
    found = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = nx.DiGraph(
        (module, other)
        for module in found.modules
        for other in found.find_modules_directly_imported_by(module)
    )
    assert len(imports) > 200
    assert [sorted(part) for part in nx.strongly_connected_components(imports) if len(part) > 1] == []
