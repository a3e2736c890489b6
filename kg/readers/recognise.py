"""Which kind of table a sheet is. Every kind is weighed, and a default needs words that say so."""

import re
from dataclasses import dataclass, replace

from kg.errors import InputError
from kg.language import joined, t
from kg.readers.cells import text
from kg.readers.headers import Header
from kg.readers.layouts import ROW_NUMBER, Layout, Rules, fund_by_name, lay_out
from kg.readers.news import kind_of
from kg.readers.parts import Part
from kg.readers.rule_words import field_in_words
from kg.readers.sheets import Sheet
from kg.readers.vocabulary import INDICATORS, KINDS, WHOLE_KINDS, TableKind, folded, meanings, spellings, word
from kg.schema import DAILY
from kg.schema_words import table_kind

#: What a header that speaks for a kind weighs, in columns, and what a name does.
_SIGN, _HINT = 3, 0.5
#: Tables of other kinds have these kinds' columns too: a fund's positions come with their bonds' terms.
_DESCRIPTIVE = ("bonds", "statements")
#: Daily figures have readers of their own.
_WEIGHED = [name for name in WHOLE_KINDS if name not in DAILY]
#: The fields without which a row would load as something that it is not.
_ESSENTIAL = ("amount", "stake", "date", "period_end", "default_date", "report_type", "currency", "published")


class UnknownTable(InputError):
    """A sheet whose headers fit no kind of table."""


@dataclass(frozen=True)
class _Candidate:
    layout: Layout
    lacking: list[str]
    #: Whether a header speaks for this kind in particular.
    signed: bool
    #: What its evidence weighs besides the columns that it explains.
    evidence: float

    @property
    def weight(self) -> float:
        return len(self.layout.columns) + self.evidence

    @property
    def decisive(self) -> bool:
        return self.signed and self.layout.kind.name not in _DESCRIPTIVE

    def overrules(self, other: "_Candidate") -> bool:
        """A list of guarantees that lacks its guarantor is no list of firms, nor is a list of events."""
        explains_more = len(self.layout.columns) > len(other.layout.columns)
        return bool(self.lacking) and self.signed and (explains_more or "default_date" in self.layout.columns)


def recognise(sheet: Sheet, part: Part, rules: Rules) -> Layout:
    """The layout of one part of ``sheet``."""
    given = part.kind or sheet.rule.kind
    candidates = [_candidate(sheet, part, KINDS[name], rules) for name in ([given] if given else _WEIGHED)]
    possible = [each for each in candidates if given or not _contradicted(sheet, each, rules)]
    whole = [each for each in possible if not each.lacking]
    best = max(whole, key=lambda each: (each.decisive, each.weight), default=None)
    if best:
        possible = [each for each in possible if each.overrules(best)]
        if best.decisive or not possible:
            if not given:
                _refuse_look_alikes(sheet, best.layout)
            _refuse_twins(sheet, best.layout, rules)
            _refuse_doubts(sheet, best.layout, rules)
            return best.layout
    raise UnknownTable(_refusal(sheet, _nearest(possible or candidates)))


def likeliest(sheet: Sheet, rules: Rules) -> Layout:
    """The layout that a sheet which was not recognised comes nearest."""
    whole = Part(list(range(len(sheet.headers))))
    kinds = [sheet.rule.kind] if sheet.rule.kind else _WEIGHED
    candidates = [_candidate(sheet, whole, KINDS[name], rules) for name in kinds]
    possible = [each for each in candidates if not _contradicted(sheet, each, rules)]
    return _nearest(possible or candidates).layout


def _nearest(candidates: list[_Candidate]) -> _Candidate:
    return max(candidates, key=lambda each: (each.weight, -len(each.lacking)))


def _candidate(sheet: Sheet, part: Part, kind: TableKind, rules: Rules) -> _Candidate:
    hinted = kind.is_hinted(" ".join([sheet.file, sheet.name, *sheet.titles]))
    if kind.name == "defaults":
        return _as_defaults(sheet, part, rules, hinted)
    layout = lay_out(sheet, part, kind, rules, hinted=hinted)
    signed = _is_signed(sheet, layout, rules)
    if kind.name == "portfolios" and "portfolio" not in layout.fields and (signed or hinted):
        layout = replace(layout, constants=layout.constants | {"portfolio": fund_by_name(sheet)})
    return _Candidate(layout, _lacking(sheet, layout), signed, _SIGN * signed + _HINT * hinted)


def _lacking(sheet: Sheet, layout: Layout) -> list[str]:
    return layout.kind.lacking([*layout.fields, *["company"] * sheet.rule.anonymous])


def _is_signed(sheet: Sheet, layout: Layout, rules: Rules) -> bool:
    if layout.kind.name == "statements":
        return not layout.fields.isdisjoint(INDICATORS)
    if layout.kind.name == "events" and "event_kind" in layout.constants:
        return True
    words = [
        folded(key)
        for name, at in layout.columns.items()
        for key in ([name] if at in rules else sheet.headers[at].keys)
    ]
    return bool(layout.kind.signs) and any(re.search(layout.kind.signs, key) for key in words)


def _as_defaults(sheet: Sheet, part: Part, rules: Rules, hinted: bool) -> _Candidate:
    """A date that does not call itself a default's is one only if a header, the events or a name say so."""
    plain, layout = (lay_out(sheet, part, KINDS["defaults"], rules, hinted=loose) for loose in (False, True))
    lacking = _lacking(sheet, layout)
    if "default_date" not in layout.columns:
        return _Candidate(layout, lacking, False, _HINT * hinted)
    if _is_signed(sheet, plain, rules) or sheet.rule.kind:
        return _Candidate(layout, lacking, True, _SIGN)
    news = lay_out(sheet, part, KINDS["events"], rules, hinted=False)
    if _is_news(sheet, news, hinted):
        return _Candidate(plain, ["default_date", *lacking], False, 0)
    if _events_are_defaults(sheet, layout):
        # It explains the other events too, which it keeps as news.
        return _Candidate(layout, lacking, True, _SIGN + len(news.columns))

    of_event = sheet.headers[layout.columns["default_date"]].keys[0] not in ("date", "日期")
    others = [at for at in part.columns if at not in layout.columns.values()]
    explained = all(
        ROW_NUMBER.fullmatch(sheet.headers[at].keys[0]) or sheet.cells[at].isna().all() for at in others
    )
    in_folder = word("folder", sheet.folder) and "summary" not in layout.columns
    if (hinted and (of_event or explained)) or (in_folder and of_event and explained):
        # With a bare 日期, a name yields to any other kind that explains as much.
        return _Candidate(layout, lacking, of_event, -_HINT + of_event * (_SIGN + len(news.columns)))
    # Events of an unknown sort must not pass for a list of bonds or firms, which would be known too early.
    return _Candidate(layout if of_event else plain, ["default_date", *lacking], of_event, 0)


def _is_news(sheet: Sheet, news: Layout, named_defaults: bool) -> bool:
    """Whether the table is of reports, which may be wrong, and not a record. Then none of it is a default."""
    if not news.columns.keys().isdisjoint(["tone", "importance", "severity", "outlet"]):
        return True
    if "headline" in news.columns and word("news", sheet.headers[news.columns["headline"]].keys[0]):
        return True
    named_news = word("news", " ".join([sheet.file, sheet.name, *sheet.titles])) and not named_defaults
    return bool(named_news) and "event_kind" not in news.columns


def _events_are_defaults(sheet: Sheet, layout: Layout) -> bool:
    """Some row's kind of event is a default, or nearly every row's summary tells of one."""
    if "event_kind" in layout.columns:
        kinds = sheet.cells[layout.columns["event_kind"]].dropna().unique()
        return any(word("default", text(kind)) == "yes" for kind in kinds)
    if "summary" not in layout.columns:
        return False
    summaries = sheet.cells[layout.columns["summary"]].dropna().head(2000).map(text)
    told = [(word("event", each) or "违约" in each) and not word("denial", each) for each in summaries]
    return sum(map(bool, told)) >= 0.8 * max(len(told), 1)


def _contradicted(sheet: Sheet, candidate: _Candidate, rules: Rules) -> bool:
    """Whether a sheet that has this kind's columns is really a table of firms or bonds that mentions them."""
    layout, columns = candidate.layout, candidate.layout.columns
    headers = [sheet.headers[at] for at in layout.part.columns]
    match layout.kind.name:
        case "defaults" if "default_date" in columns:
            return sheet.cells[columns["default_date"]].notna().mean() <= 0.5
        case "bonds":
            # A list of shares has a code and a firm too.
            terms = columns.keys() & {"maturity", "coupon", "amount", "underwriter", "guarantor"}
            return not terms and not any(word("table", header.keys[0]) == "bonds" for header in headers)
        case "events" if not candidate.signed and "headline" not in columns and not candidate.evidence:
            # Any list may have a column of types or of remarks.
            told = [sheet.cells[columns[name]] for name in ("event_kind", "summary") if name in columns]
            kinds = [kind_of(text(cell)) for cells in told for cell in cells.dropna().head(50)]
            return 2 * kinds.count("other") >= len(kinds)
        case "notes" if not candidate.evidence:
            # A bare grade with a reason may well be an agency's, and must not override anything.
            return True
        case "statements":
            return "period_end" not in layout.fields and not candidate.signed
        case "guarantees" if "guaranteed" not in columns:
            as_bonds = lay_out(sheet, layout.part, KINDS["bonds"], rules, hinted=False)
            if {"code", "company"} <= as_bonds.fields:
                return True
        case "ownership" if "owner" in columns and "大股东" in sheet.headers[columns["owner"]].name:
            # A firm's largest holder describes the firm, unless it is a dated list of stakes.
            return not {"stake", "period_end"} <= layout.fields
    if columns.keys() & {"guaranteed", "owned", "stake"}:
        return False
    against = {folded(header) for name in layout.kind.unless for header in spellings(name)}
    return any(against.intersection(header.keys) for header in headers)


def _refuse_look_alikes(sheet: Sheet, layout: Layout) -> None:
    kind = layout.kind
    headers = " ".join(header.keys[0] for header in sheet.headers)
    if kind.mistaken and re.search(kind.mistaken, headers):
        raise UnknownTable(
            t(
                "{place} looks like a list of {what}. If it is a table of {kind} after all, give that as "
                "its `kind` in a mapping.",
                place=sheet.place,
                what=t(kind.mistaken_for),
                kind=kind.name,
            )
        )


def _refuse_twins(sheet: Sheet, layout: Layout, rules: Rules) -> None:
    read = {folded(sheet.headers[at].text): at for at in layout.columns.values()}
    for at in layout.part.columns:
        first = read.get(folded(sheet.headers[at].text), at)
        if (
            at not in layout.columns.values()
            and at not in rules
            and not sheet.cells[first].equals(sheet.cells[at])
        ):
            header = sheet.headers[at].shown
            raise InputError(
                t(
                    "{place}: two different columns are headed {header!r}. Rename or remove one.",
                    place=sheet.place,
                    header=header,
                )
            )


def _refuse_doubts(sheet: Sheet, layout: Layout, rules: Rules) -> None:
    """Guarantees without their amounts are as wrong as guarantees with the wrong ones."""
    odd = [title for title in (*sheet.titles, sheet.name) if word("title", title) == "other_figures"]
    if layout.kind.name == "statements" and odd and "report_type" not in sheet.rule.constants:
        raise UnknownTable(
            t(
                "{place}: {title!r} says that these are not reported figures for the year to date. "
                'If they are, give the constant report_type = "consolidated" in a mapping.',
                place=sheet.place,
                title=odd[0],
            )
        )
    for header, name in _doubted(sheet, layout, rules):
        if name in _ESSENTIAL and name not in layout.fields:
            raise InputError(
                t(
                    "{place}, column {header}: {doubt}. Say in a mapping whether the column is `{field}` "
                    "or `ignore`.",
                    place=sheet.place,
                    header=header.shown,
                    doubt=header.doubt,
                    field=name,
                    meaning=field_in_words(name, layout.kind.name),
                )
            )


def _doubted(sheet: Sheet, layout: Layout, rules: Rules) -> list[tuple[Header, str]]:
    """The headers that would mean a field of this kind, but for a qualifier that is not understood."""
    known = meanings(layout.kind.name, hinted=False, coded=False)
    headers = [sheet.headers[at] for at in layout.part.columns if at not in rules]
    return [(header, known[header.doubted][0]) for header in headers if header.doubted in known]


def _refusal(sheet: Sheet, nearest: _Candidate) -> str:
    layout = nearest.layout
    seen = ", ".join([header.shown[:30] for header in sheet.headers if header.text][:8])
    sentences = [t("{place}: the columns ({headers}) fit no kind of table.", place=sheet.place, headers=seen)]
    if len(layout.columns) > 1 and nearest.lacking:
        # A command names the headers to write, and a page the meanings to choose.
        wanted = joined((" / ".join(spellings(name)[:2]) for name in nearest.lacking), " and ")
        choices = joined((field_in_words(name, layout.kind.name) for name in nearest.lacking), " and ")
        kind = table_kind(layout.kind.name)
        sentences.append(
            t("As a table of {kind} it lacks {wanted}.", kind=kind, wanted=wanted, choices=choices)
        )
        if "default_date" in nearest.lacking:
            sentences.append(t("A date alone puts nobody in default."))
    sentences += [
        t("In {header}, {doubt}.", header=header.shown, doubt=header.doubt)
        for header, _ in _doubted(sheet, layout, {})[:1]
    ]
    return joined(
        [*sentences, t("Rename them, or describe them with --mapping (--dry-run offers one).")], " "
    )
