"""What each new file is to those that are loaded. The answer is recorded with its source."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from kg.columns import among
from kg.formats import count
from kg.language import t
from kg.loading.corrections import corrected
from kg.loading.parts import Parts
from kg.loading.reading import Reading
from kg.loading.repeats import Arrival
from kg.loading.stored import ClaimsOf
from kg.loading.succession import edition_of
from kg.store.ledger import Source, in_force
from kg.store.shelf import Shelf


def placed(
    parts: Parts, shelf: Shelf, arrivals: Sequence[Arrival], sources: Sequence[Source]
) -> tuple[list[Reading], list[str]]:
    """The readings that are new, each with its id, its edition and what it corrects; and notes on these."""
    drafts, notes = _distinct(arrivals)
    along = [arrival.reading for arrival in arrivals if arrival.loaded]
    claims = ClaimsOf(parts, sources, {each.source.id: each.claims for each in drafts})
    others = [each for each in in_force(sources) if not any(each in arrival.replaces for arrival in arrivals)]
    # A file that comes along unchanged is still meant, so its neighbours do not correct it.
    meant = {reading.source.id for reading in along}
    correctable = [each for each in others if each.id not in meant]
    corrections = [corrected(reading.source, correctable, claims, shelf) for reading in drafts]
    others = [each for each in others if all(each not in wrong for wrong in corrections)]

    new = []
    for reading, wrong in zip(drafts, corrections, strict=True):
        source = _as_correction(reading.source, wrong)
        notes += [
            t(
                "{file} corrects {old} of {exported}, which returns if it is unloaded.",
                file=source.name,
                old=old.name,
                exported=old.exported,
            )
            for old in wrong
        ]
        notes += _dropped_defaults(source, others, claims)
        source = replace(source, edition=source.edition or edition_of(source, others, claims))
        if source.edition == "addition":
            notes.append(t("{file} is taken to hold only additions, so it ends nothing.", file=source.name))
        others.append(source)
        new.append(replace(reading, source=_identified(source)))
    return new, notes


def _distinct(arrivals: Sequence[Arrival]) -> tuple[list[Reading], list[str]]:
    """The readings to add, with ids for the time being. Copies are one source, named after the first."""
    unique: dict[tuple[str, ...], Reading] = {}
    notes = []
    for arrival in sorted(arrivals, key=lambda arrival: arrival.reading.source.name):
        reading, source = arrival.reading, arrival.reading.source
        if reading.says_something and not arrival.loaded:
            key = (source.digest, source.reading, source.series if source.edition == "part" else "")
            first = unique.setdefault(
                key, replace(reading, source=replace(source, id=f"draft {len(unique)}"))
            )
            if first.found.name != reading.found.name:
                notes.append(
                    t(
                        "{file} is a copy of {first}, and counts once.",
                        file=reading.found.name,
                        first=first.found.name,
                    )
                )
    return list(unique.values()), notes


def _as_correction(source: Source, wrong: Sequence[Source]) -> Source:
    """``source`` in the place of the ``wrong`` ones, and of whatever they corrected."""
    edition = None if source.edition == "correction" else source.edition
    inherited = next((old.edition for old in wrong if old.edition_stated), None)
    corrects = {*source.corrects, *(key for old in wrong for key in [old.id, *old.corrects])}
    stated = bool(inherited or (edition and source.edition_stated))
    return replace(source, corrects=sorted(corrects), edition=edition or inherited, edition_stated=stated)


def _identified(source: Source) -> Source:
    """``source`` with an id that no other reading, date or edition of its contents has."""
    reading = (source.digest, source.reading, source.name, source.series)
    place = (source.exported, source.stated, source.edition, source.corrects)
    return replace(source, id=hashlib.sha256(repr((reading, place)).encode()).hexdigest()[:12])


def _dropped_defaults(new: Source, others: Sequence[Source], claims: ClaimsOf) -> Iterator[str]:
    """Events accumulate, so a later edition that lacks one does not take it back, as it may mean to."""
    editions = [old for old in others if old.series == new.series and old.defaults_from]
    old = max(
        (old for old in editions if old.exported < new.exported), key=lambda old: old.exported, default=None
    )
    if not old or not new.defaults_from:
        return
    was, now = (claims(source, "DefaultEvent").dropna(subset="date") for source in (old, new))
    dropped = was.loc[
        ~among(was["uid"], now["uid"]) & (was["date"] >= pd.Timestamp(new.defaults_from)), "uid"
    ]
    if len(dropped):
        firm, _, day = dropped.iloc[0].partition(":")[2].rpartition("|")
        example = t("{firm} on {day}", firm=firm, day=day)
        yield (
            t(
                "{file} lacks {defaults} of its edition of {exported}, such as {example}. "
                "They stay on record. If they were mistakes, run `kg unload {id}`.",
                file=new.name,
                defaults=count(len(dropped), "default"),
                exported=old.exported,
                example=example,
                id=old.id,
            )
        )
