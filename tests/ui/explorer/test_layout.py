"""Where nodes are drawn, with no browser."""

from datetime import date
from itertools import combinations

import networkx as nx
from hypothesis import given, settings
from hypothesis import strategies as st

from kg.chains import Chains, Party, Step
from ui.explorer import layout
from ui.explorer.branches import Branches

NAMES = "abcdefghijkl"


def overlaps(places, room):
    return [
        (a, b)
        for a, b in combinations(places, 2)
        if abs(a[0] - b[0]) < room[0] and abs(a[1] - b[1]) < room[1]
    ]


@settings(max_examples=30)
@given(st.lists(st.tuples(*[st.sampled_from(NAMES)] * 2), max_size=20), st.lists(st.sampled_from(NAMES)))
def test_each_node_has_room_for_its_name_and_later_ones_move_none(links, opened):
    places = layout.network(list(NAMES), links)
    board = layout.Board(places)
    for number, beside in enumerate(opened):
        board.add(str(number), beside)
    assert len(board.positions) == len(NAMES) + len(opened)
    assert board.positions.items() >= places.items()
    assert overlaps(board.positions.values(), layout.ROOM) == []


def test_a_large_network_is_packed_for_a_screen():
    graph = nx.relabel_nodes(nx.barabasi_albert_graph(300, 1, seed=0), str)
    places = layout.network(list(graph), graph.edges).values()
    width, height = (max(axis) - min(axis) for axis in zip(*places, strict=True))
    assert overlaps(places, layout.ROOM) == []
    assert width * height < 3 * 300 * layout.ROOM[0] * layout.ROOM[1]


def test_a_tree_has_each_parent_level_with_its_first_child_and_room_for_long_captions():
    parents = {"b": "a", "c": "a", "d": "b", "e": "b"}
    places = layout.tree("a", parents, {"c": 4})
    layout.branch(places, parents | {"f": "c", "g": "c"})
    steps = {name: (x / layout.COLUMN, y / layout.ROW) for name, (x, y) in places.items()}
    assert steps == {
        **{"a": (0, 0), "b": (1, 0), "d": (2, 0), "e": (2, 1)},
        **{"c": (1, 2.5), "f": (2, 2.5), "g": (2, 3.5)},
    }


def test_a_fold_hides_the_branches_without_holdings_and_opens_in_place():
    def party(uid, *path):
        return Party(uid, uid, path, None, False)

    def step(near, far):
        return Step(near, far, near, far, "guaranteed", "GUARANTEES", 1.0, None, None, None, None, None)

    steps = [step("hub", str(number)) for number in range(60)]
    exposed = [*(party(each.end, each) for each in steps), party("held", steps[59], step("59", "held"))]
    walk = Chains(party("hub"), exposed, [*steps, step("59", "held")], date.max, None)
    stages = [Branches(walk, walk, ["more:hub"] * clicks, {"held": 5}) for clicks in range(3)]
    assert stages[0].parties[:4] == ["hub", "59", "held", "0"]
    assert [len(stage.folds().get("more:hub", [])) for stage in stages] == [50, 20, 0]
    assert stages[0].positions.items() <= stages[1].positions.items() <= stages[2].positions.items()
    assert overlaps(stages[2].positions.values(), (layout.COLUMN, layout.ROW)) == []
