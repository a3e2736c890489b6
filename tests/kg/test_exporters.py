import networkx as nx
import pandas as pd
import pytest
import torch
from torch_geometric.data import HeteroData
from torch_geometric.nn import HeteroConv, SAGEConv

from kg.errors import InputError
from kg.export_files import save
from tests.kg.files import write

OWNS = ("Company", "OWNS", "Company")


@pytest.fixture(scope="module")
def history(scratch_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    scratch_server.store.write("MATCH (n) DETACH DELETE n")
    scratch_server.load(
        write(folder, "a.csv", "owner,owned,stake,start\nC,A,0.25,2015-01-01\nA,B,0.5,2017-01-01\n"),
        write(folder, "b.csv", "code,issuer,start\nB1,A,2016-01-01\n"),
        write(folder, "c.csv", "company,label\nA,1\n"),
    )
    return scratch_server.history()


def test_pyg(history):
    data = history.at().to_pyg()
    data.validate()
    assert (data.node_types, data["Company"].ids) == (["Company", "Bond"], ["a", "b", "c"])
    assert data[OWNS].edge_index.tolist() == [[0, 2], [1, 0]]
    assert data[OWNS].edge_attr[:, data[OWNS].columns.index("stake")].tolist() == [0.5, 0.25]


def test_pyg_has_no_gaps_and_a_stock_layer_takes_it(history):
    data = history.at().to_pyg()
    assert not data["Company"].known.any() and data[OWNS].known[:, data[OWNS].columns.index("stake")].all()
    layer = HeteroConv({kind: SAGEConv((-1, -1), 4) for kind in data.edge_types})
    assert all(x.isfinite().all() for x in layer(data.x_dict, data.edge_index_dict).values())


def test_a_subgraph_by_type_and_date(history):
    data = history.at("2016-06-01").select(["Company"], ["OWNS", "ISSUED"]).to_pyg()
    assert (data.edge_types, data["Company"].ids, data[OWNS].edge_index.tolist()) == (
        [OWNS],
        ["a", "c"],
        [[1], [0]],
    )
    with pytest.raises(InputError, match="Unknown node type 'Firm'"):
        history.at().select(["Firm"])


def test_pykeen(history):
    assert sorted(history.at().to_pykeen().triples.tolist()) == [
        ["Company:a", "ISSUED", "Bond:B1"],
        ["Company:a", "OWNS", "Company:b"],
        ["Company:c", "OWNS", "Company:a"],
    ]


def test_networkx(history):
    graph = history.at().to_networkx()
    assert graph.nodes["Company:a"]["name"] == "A"
    assert graph["Company:a"]["Company:b"][0] == {
        "type": "OWNS",
        "stake": 0.5,
        "start": "2017-01-01",
        "known_from": "2017-01-01",
    }


def test_files_open_in_their_own_libraries(history, tmp_path):
    for name in ("g.pt", "g.graphml", "g.tsv", "tables"):
        save(history.at(), tmp_path / name)
    assert HeteroData(torch.load(tmp_path / "g.pt")).num_edges == 3
    assert nx.read_graphml(tmp_path / "g.graphml").number_of_edges() == 3
    assert "Company:a\tISSUED\tBond:B1" in (tmp_path / "g.tsv").read_text().splitlines()
    assert list(pd.read_parquet(tmp_path / "tables" / "OWNS.parquet")["stake"]) == [0.5, 0.25]
