"""Which parties of a chain are drawn, and where.

The clicks are played again in their order each time, so a link gives the same places as the clicks did.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from kg.chains import Chains
from kg.routes import branch_totals, links
from ui.explorer import layout
from ui.explorer.drawing import FOLD, UNFOLDING

#: How many branches show before a fold: at the origin, and further out.
_FIRST_BRANCHES, _BRANCHES = 10, 4


class Branches:
    def __init__(
        self, first: Chains, whole: Chains, clicks: Sequence[str], held: Mapping[str, float]
    ) -> None:
        """``whole`` is the ``first`` walk with all that the ``clicks`` have added."""
        #: For each party and fold that has a place, the party before it.
        self.parents: dict[str, str] = {}
        self._origin = first.origin.uid
        # Branches that lead to our holdings are the last to be folded away.
        self._weights = {**held, **branch_totals(first, held)}
        self._through = {party.uid: whole.through(party) for party in whole.exposed}
        self._known = {party.uid for party in first.parties}
        self._first_children, self._children = _children(first), _children(whole)
        self._folded: dict[str, list[str]] = {}
        self._rooms: dict[str, int] = {}

        self._grow(self._origin, self._first_children[self._origin], _FIRST_BRANCHES)
        self.positions = layout.tree(self._origin, self.parents, _caption_lines(first))
        #: The ids that were there before any click.
        self.first = list(self.positions)
        reached = defaultdict(list)
        for near, far in dict.fromkeys(map(whole.ends, whole.steps)):
            reached[near].append(far)
        for click in clicks:
            if (uid := click.removeprefix(FOLD)) != click and uid in self._folded:
                self._grow(uid, self._folded[uid], self._rooms[uid] * (UNFOLDING - 1))
            elif click in self.parents and not click.startswith(FOLD):
                self._open(click, reached[click])
        layout.branch(self.positions, self.parents)

    @property
    def parties(self) -> list[str]:
        return [self._origin, *(uid for uid in self.parents if not uid.startswith(FOLD))]

    def folds(self) -> dict[str, list[str]]:
        """By a fold's id, all the parties that it hides."""
        hidden = {FOLD + uid: self._undrawn(children) for uid, children in self._folded.items()}
        return {fold: parties for fold, parties in hidden.items() if parties}

    def _open(self, uid: str, neighbours: Iterable[str]) -> None:
        if uid not in self._folded:
            self._grow(uid, self._children[uid], _FIRST_BRANCHES)
        # A new party whose shortest route runs elsewhere is drawn on that route.
        for other in neighbours:
            if other not in self._known and self._through[other] != uid:
                self._draw(other)

    def _grow(self, uid: str, children: Iterable[str], room: int) -> None:
        waiting = [child for child in children if child not in self.parents]
        waiting.sort(key=lambda child: -self._weights.get(child, 0))
        shown = waiting if len(waiting) <= room + 1 else waiting[:room]
        for child in shown:
            self._draw(child)
        if len(shown) < len(waiting):
            self._folded[uid] = waiting[room:]
            self._rooms[uid] = self._rooms.get(uid, 0) + room
            self.parents.setdefault(FOLD + uid, uid)

    def _draw(self, uid: str) -> None:
        if uid == self._origin or uid in self.parents:
            return
        self._draw(self._through[uid])
        if uid not in self.parents:
            self.parents[uid] = self._through[uid]
            self._grow(uid, self._first_children[uid], _BRANCHES)

    def _undrawn(self, uids: Iterable[str]) -> list[str]:
        found = [uid for uid in uids if uid not in self.parents]
        for uid in found:
            found += self._children[uid]
        return found


def _caption_lines(walk: Chains) -> Counter[str]:
    """By uid: about how many lines the links from the party before it take to write."""
    routes = {(walk.through(party), party.uid) for party in walk.exposed}
    lines: Counter[str] = Counter()
    for link in links(walk):
        if (link.near, link.far) in routes:
            lines[link.far] += 2 * max(len(link.total.amounts), 1)
    return lines


def _children(walk: Chains) -> defaultdict[str, list[str]]:
    children = defaultdict(list)
    for party in walk.exposed:
        children[walk.through(party)].append(party.uid)
    return children
