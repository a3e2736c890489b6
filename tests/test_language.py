import ast
import builtins
import re
import tomllib
from functools import cache
from pathlib import Path
from string import Formatter

import pytest
import typer

from kg import formats, library, schema
from kg.headings import Column
from kg.language import CATALOGUES, joined, retold, speaking, t
from kg.loading.lists import LISTED
from kg.roles import roles
from kg.schema_words import in_words
from risk.tasks import BUILT_IN
from ui.cli import helping, main, train
from ui.cli.output import worded_table

ROOT = Path(__file__).parents[1]
PACKAGES = ("kg", "embeddings", "risk", "ui")
#: Which argument of each function is a text that needs its Chinese.
TEXT_ARGUMENTS = {"t": 0, "phrase": 0, "count": 1, "require_room": 0, "require_room_for_graph": 1}
#: Their sentences are documentation, or invented data.
NOT_MESSAGES = ("kg/schema.py", "kg/schema_page.py", "kg/sample/")


@cache
def modules():
    paths = (path for name in PACKAGES for path in (ROOT / name).rglob("*.py"))
    return {path.relative_to(ROOT).as_posix(): ast.parse(path.read_text(encoding="utf-8")) for path in paths}


def other_files(pattern):
    paths = (path for name in (*PACKAGES, "cypher") for path in (ROOT / name).rglob(pattern))
    return [path.read_text(encoding="utf-8") for path in paths if path.parent != CATALOGUES]


def called(node):
    return ast.unparse(node.func).removeprefix("formats.") if isinstance(node, ast.Call) else None


@cache
def texts_in_code():
    texts = {text for page in other_files("*.html") for text in re.findall(r'\bt\("([^"]+)"', page)}
    texts |= {
        "{count} " + noun for page in other_files("*.html") for noun in re.findall(r'count\("([^"]+)"', page)
    }
    for path, tree in modules().items():
        for call in ast.walk(tree):
            if (name := called(call)) in TEXT_ARGUMENTS and len(call.args) > TEXT_ARGUMENTS[name]:
                text = call.args[TEXT_ARGUMENTS[name]]
                assert not isinstance(text, ast.JoinedStr), f"{path}:{call.lineno} fills its text in too soon"
                if isinstance(text, ast.Constant):
                    texts.add("{count} " * (name == "count") + text.value)
    return texts


def help_texts():
    roots = [typer.main.get_command(app) for app in (main.app, train.app)]
    commands = [command for root in roots for command in helping.commands(root)]
    texts = {text for each in commands for part in (each, *each.params) for text in helping.paragraphs(part)}
    return texts - {train.MODEL_HELP}


def bare_texts(node, *, shown=False):
    """The sentences that do not pass through ``t``, and any words that are raised, logged or echoed."""
    name = called(node) or ""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    # Python's own errors are for the programmer, and Typer's help is translated where it is shown.
    if (
        is_docstring
        or isinstance(node, ast.Assert)
        or (name.endswith("Error") and hasattr(builtins, name))
        or re.match(r"typer\.[A-Z]", name)
    ):
        return
    if isinstance(node, ast.Constant | ast.JoinedStr):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        text = "".join(str(part.value) if isinstance(part, ast.Constant) else "X" for part in parts)
        if re.search(r"[a-z]{2} [a-z]{2}" if shown else r"\w \w+ .*[\w`')][.?]( |$)", text):
            yield node.lineno, text
        return
    shown |= isinstance(node, ast.Raise) or bool(
        re.fullmatch(r"_?log\.(info|warning|error)|typer\.echo", name)
    )
    translated = node.args[TEXT_ARGUMENTS[name] :][:1] if name in TEXT_ARGUMENTS else []
    for child in ast.iter_child_nodes(node):
        if child not in translated:
            yield from bare_texts(child, shown=shown)


def entries():
    for path in CATALOGUES.glob("*.toml"):
        yield from tomllib.loads(path.read_text(encoding="utf-8")).items()


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_every_text_has_its_chinese():
    assert (texts_in_code() | help_texts()) - dict(entries()).keys() == set()


def test_no_message_goes_round_the_catalogue():
    trees = {path: tree for path, tree in modules().items() if not path.startswith(NOT_MESSAGES)}
    assert [(path, *found) for path, tree in trees.items() for found in bare_texts(tree)] == []


def test_no_page_has_words_of_its_own():
    for path in (ROOT / "risk").rglob("*.html"):
        page = re.sub(r"(?s){{.*?}}|{%.*?%}|{#.*?#}", "", path.read_text(encoding="utf-8"))
        text = re.sub(r"(?s)<style.*?</style>|<[^>]*>|&\w+;", "", page)
        assert re.findall("[A-Za-z]*[a-z]{2,}", text) == [], path


@pytest.mark.parametrize(
    ("code", "is_bare"),
    [
        ('raise InputError(f"{name} is wrong")', True),
        ('log.info("Reading the graph")', True),
        ('notes.append(f"Only {count} rows were read.")', True),
        ('raise InputError(t("{name} is wrong", name=name))', False),
        ('raise TypeError("a module is needed.")', False),
    ],
)
def test_a_bare_message_is_found(code, is_bare):
    assert bool(list(bare_texts(ast.parse(code)))) == is_bare


def test_no_entry_is_unused():
    """A kind or a column reaches ``t`` as data, so it is enough that the code or a data file names it."""
    nodes = (node for tree in modules().values() for node in ast.walk(tree))
    names = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    names |= {node.id for tree in modules().values() for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for text in (*other_files("*.toml"), *other_files("*.cypher"), *other_files("*.html")):
        names |= {*re.findall(r"[\w-]+", text), *re.findall(r'"([^"\n]+)"', text)}
    for query in library.queries().values():
        names |= {query.title, query.doc, *(parameter.doc for parameter in query.parameters)}
    names |= {name.replace("_", " ") for name in names} | {*BUILT_IN, "{count} earlier cohorts"}
    names |= {"{count} " + noun for noun in LISTED.values()}
    used = texts_in_code() | help_texts() | names | {name.capitalize() for name in names}
    libraries = tomllib.loads((CATALOGUES / "libraries.toml").read_text(encoding="utf-8"))
    assert dict(entries()).keys() - used - libraries.keys() == set()


def test_a_text_has_one_chinese_with_the_same_fields():
    chinese = dict(entries())
    assert [english for english, words in entries() if words != chinese[english]] == []
    assert [english for english, words in entries() if fields(english) != fields(words)] == []


@pytest.mark.parametrize(
    ("amount", "currency", "english", "chinese"),
    [
        (1.254e9, None, "¥1.25bn", "12.5亿元"),
        (-3e7, "CNY", "-¥30m", "-3,000万元"),
        (99_996_000, None, "¥100m", "1亿元"),
        (6.085e11, None, "¥609bn", "6,085亿元"),
        (8.475e9, None, "¥8.48bn", "84.8亿元"),
        (0, None, "¥0", "0元"),
        (950, None, "¥950", "950元"),
        (3e8, "USD", "USD 300m", "USD 3亿"),
    ],
)
def test_each_language_counts_money_its_own_way(amount, currency, english, chinese):
    assert formats.money(amount, currency) == english
    with speaking("zh"):
        assert formats.money(amount, currency) == chinese


def test_the_environment_chooses_the_language_and_a_block_overrides_it(monkeypatch):
    monkeypatch.setenv("KG_LANGUAGE", "zh_CN")
    assert formats.count(1200, "issuer") == "1,200 家发行人"
    with speaking("en"):
        assert formats.count(1200, "issuer") == "1,200 issuers"


def test_a_value_is_never_read_as_a_field():
    assert t("{count} issuer", count="{x}") == "{x} issuer"


def test_a_stored_text_comes_out_in_the_readers_language():
    def note():
        place = t("{file}, sheet {sheet}", file="a, b.xlsx", sheet="2024")
        why = t(
            "{place}: {header} has no date and may have been measured after the defaults.",
            place=place,
            header="ROE{0}",
        )
        undated = joined(map(in_words, ["IN_INDUSTRY", "my_figure", "OWNS"]))
        return [
            t("Left out {fact}. {message}", fact="ROE", message=why),
            t("Undated, and so taken as always known: {facts}.", facts=undated),
            t("Trained and tested on a random {count:,} of each larger cohort.", count=20_000),
            "A note of another release, or of the user's own model.",
        ]

    english = note()
    with speaking("zh"):
        chinese = note()
        assert list(map(retold, english)) == list(map(retold, chinese)) == chinese
    assert list(map(retold, chinese))[::2] == english[::2]
    assert list(map(retold, english)) == english


def test_no_label_or_relationship_type_is_shown_by_its_name():
    names = [*schema.NODES, *schema.RELATIONS, "RATED.at_issue", "total_assets"]
    assert [name for name in names if not re.fullmatch(r"[a-z '()-]+", in_words(name))] == []
    assert all(in_words(name) != name.lower() for name in schema.NODES)
    with speaking("zh"):
        assert [name for name in names if re.search("[A-Za-z]", in_words(name))] == []
        assert (
            roles("state owner, bond's guarantor, related as 联营企业")
            == "政府股东、债券的担保人、关联方（联营企业）"
        )


def test_a_table_has_words_for_its_columns_and_kinds():
    rows = [{"default_kind": "missed_payment", "holding": 1.5e8, "pd_6m": 0.0123, "own": None}]
    own = {"own": Column("note")}
    english = worded_table(rows, own).splitlines()
    assert re.split("  +", english[0]) == ["default kind", "holding", "pd in 6 months", "note"]
    assert re.split("  +", english[2]) == ["missed payment", "¥150m", "1.23%"]
    with speaking("zh"):
        assert worded_table(rows, own).splitlines()[2].split() == ["未按期兑付", "1.5亿元", "1.23%"]
