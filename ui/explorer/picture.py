"""What a drawing of any nodes and relationships holds, and where.

The clicks are played again in their order each time, so a link gives the same places as the clicks did.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from neo4j.graph import Node, Relationship

from kg.language import t
from kg.node_values import in_force
from kg.schema import RELATIONS
from kg.totals import total
from ui.explorer import drawing, drawn_reads, layout, node_words, workspace

MOST_NODES, _MOST_LINKS = 1500, 4000
#: The relationships that a click follows. Statements, grades and categories would bury the rest.
TIES = tuple(
    name
    for name, relation in RELATIONS.items()
    if not {"Statement", "Rating", "Category", "Region", "Industry", "Label"} & set(relation.tails)
)
_UNFOLDED = 6


class Picture:
    def __init__(
        self, found: Iterable[Node | Relationship], around: str, clicks: Sequence[str], day: date
    ) -> None:
        self.nodes: dict[str, Node] = {}
        #: By id: the node that a fold hangs on, the type of its relationships, and how many it hides.
        self.folds: dict[str, tuple[str, str, int]] = {}
        self.cut = False
        self._ties: dict[str, tuple[str, str, Relationship]] = {}
        self._day = day
        self._clicks = Counter(clicks)
        self._played: Counter[str] = Counter()
        self._board: layout.Board | None = None

        self._add(found)
        if around:
            self._open(around)
        #: The ids that were there before any click.
        self.first = [*self.nodes, *self.folds]
        pairs = [(start, end) for start, end, _ in self._ties.values()]
        pairs += [(uid, fold) for fold, (uid, *_) in self.folds.items()]
        self._board = layout.Board(layout.network(self.first, pairs) if self.first else {})
        self.positions = self._board.positions
        for click in clicks:
            self._played[click] += 1
            if click in self.nodes or click in self.folds:
                self._open(self.folds[click][0] if click in self.folds else click)

    def links(self) -> list[drawing.Link]:
        """One arrow for all parallel relationships of a type. Those not in force join no sum."""
        parallel: dict[tuple[str, str, str, bool], list[Relationship]] = defaultdict(list)
        for start, end, tie in self._ties.values():
            day = workspace.seen_on(self._day) if tie.type == "HOLDS" else self._day
            parallel[start, end, node_words.verb(tie), in_force(tie, day)].append(tie)
        links = []
        for (start, end, verb, stands), ties in parallel.items():
            summed = total(map(node_words.size_of, ties))
            label = drawing.caption(verb, summed) if stands else f"{verb}\n{t('not in force')}"
            links.append(drawing.Link(start, end, label, node_words.tie_details(ties), not stands))
        for fold, (uid, kind, _) in self.folds.items():
            links.append(drawing.Link(uid, fold, node_words.verb(kind), faint=True))
        return links

    def _open(self, uid: str) -> None:
        # One more than is shown, since a fold that hides one node might as well be that node.
        most = {kind: _room(self._clicks[_fold(uid, kind)]) + 1 for kind in TIES}
        for kind, node, neighbours, count in drawn_reads.neighbours(uid, most, self._day):
            fold = _fold(uid, kind)
            room = _room(self._played[fold])
            shown = neighbours if count <= room + 1 else neighbours[:room]
            self._add([node, *(element for neighbour in shown for element in neighbour)], beside=uid)
            if count > len(shown) and uid in self.nodes:
                self.folds[fold] = uid, kind, count - len(shown)
                self._place(fold, uid)
            else:
                self.folds.pop(fold, None)

    def _add(self, found: Iterable[Node | Relationship], beside: str = "") -> None:
        kept: dict[str, Node] = {}
        ties: dict[str, Relationship] = {}
        drawn = {node.element_id: node for node in self.nodes.values()}
        for element in found:
            ends = [element] if isinstance(element, Node) else [n for n in element.nodes if n is not None]
            new = {n.element_id: n for n in ends if n.element_id not in kept and n.element_id not in drawn}
            if len(drawn) + len(kept) + len(new) > MOST_NODES or len(self._ties) + len(ties) >= _MOST_LINKS:
                self.cut = True
                break
            kept |= new
            if isinstance(element, Relationship):
                ties[element.element_id] = element
        # A relationship that is returned alone brings only the ids of its ends.
        if bare := [key for key, node in kept.items() if not node.labels]:
            kept |= {row["node"].element_id: row["node"] for row in workspace.read("nodes", ids=bare)}
        uids = {key: str(node.get("uid", key)) for key, node in (drawn | kept).items()}
        for key, node in kept.items():
            self.nodes[uids[key]] = node
            self._place(uids[key], beside)
        for key, tie in ties.items():
            start, end = (uids[node.element_id] for node in tie.nodes if node is not None)
            self._ties[key] = start, end, tie

    def _place(self, node: str, beside: str) -> None:
        if self._board and node not in self._board.positions:
            self._board.add(node, beside)


def _fold(uid: str, kind: str) -> str:
    return f"{drawing.FOLD}{uid}|{kind}"


def _room(clicks: int) -> int:
    return _UNFOLDED * drawing.UNFOLDING ** min(clicks, 4)
