"""A few numbers for each claim, by which a change finds its own claims without reading the rest."""

import zlib
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kg.loading.aliases import BOND_TERMS, FIRM_LINKS, ISSUER_OF
from kg.schema import RELATIONS

#: An array by name, with a cell for each claim:
#:
#: - under each of :func:`ends_of` that the claims have, the :func:`owners` of that column;
#: - ``words``, a digest of all that a claim says but its ``known_from``, which is ``day``;
#: - ``mention``, whether it is weak and has no figure;
#: - on standing lists, ``period`` as a day, ``of_head`` for an investor's list, and ``controls``.
Keys = Mapping[str, np.ndarray]

#: Days are counted from before the year 1, so that 0 is none. They fit in so many bits.
DAY_BITS = 22
_1970 = 720_000
_OWNER = rf"(?s)^(?:(?:Bond:|\w+:{ISSUER_OF})0*(?P<bond>[^.|]*)|\w+:(?P<other>#?[^|#]*))"


def ends_of(kind: str) -> list[str]:
    """The columns that hold uids."""
    evidence = {FIRM_LINKS: ["uid", "other"], BOND_TERMS: ["uid", "other", "issuer"]}
    return ["head", "tail"] if kind in RELATIONS else evidence.get(kind, ["uid"])


def keys_of(kind: str, claims: pa.Table) -> Keys:
    columns = {name: claims[name].combine_chunks() for name in claims.column_names}
    columns = {name: column for name, column in columns.items() if column.null_count < len(column)}
    keys = {"day": _days(columns.pop("known_from"))}
    words, has_figure = np.zeros(len(claims), "uint64"), np.zeros(len(claims), bool)
    for name, column in columns.items():
        given = _flags(column.is_valid())
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            encoded = column.dictionary_encode()
            places = encoded.indices.fill_null(0).to_numpy()
            values = _digests(encoded.dictionary)[places]
            if name in ends_of(kind):
                keys[name] = owners(encoded.dictionary)[places] * given
        elif pa.types.is_timestamp(column.type):
            values = _days(column).astype("uint64")
        else:
            values = column.cast(pa.float64(), safe=False).fill_null(0).to_numpy().view("uint64")
            has_figure |= given & (not pa.types.is_boolean(column.type))
        words += mixed(values, zlib.crc32(name.encode())) * given
    keys |= {"words": words, "mention": _flags(columns["weak"]) & ~has_figure}
    if "period" in columns and kind in RELATIONS:
        keys["period"] = _days(columns["period"])
    if kind == "OWNS" and "listed_by" in columns:
        keys["of_head"] = _flags(pc.equal(columns["listed_by"], "head"))
    if kind == "OWNS" and "controls" in columns:
        keys["controls"] = _flags(columns["controls"].is_valid())
    return keys


def owners(uids: pa.Array | pd.Series) -> np.ndarray:
    """A number for whom each uid belongs to.

    A firm shares it with its namesakes and with whatever has an id that begins with its own, such as a
    statement. A bond shares it with the codes of the same number, and with the firm known as its issuer.
    Two owners may have one number by chance. They are then read together, which changes no result.
    """
    found = pc.extract_regex(pa.array(uids, pa.large_string()), _OWNER)
    parts = [pc.struct_field(found, name).fill_null("") for name in ("bond", "other")]
    return _digests(pc.binary_join_element_wise(*parts, pa.scalar("|", pa.large_string())))


def day_number(day: object) -> int:
    return int(np.datetime64(day, "D").astype("int64")) + _1970  # type: ignore[call-overload]


def mixed(values: np.ndarray, salt: int | np.ndarray) -> np.ndarray:
    """Digests of ``values`` with ``salt``. Their sum stands for a set, whatever its order."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) + np.array(salt, "uint64", ndmin=1) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values = (values ^ (values >> shift)) * np.uint64(factor)
    return values ^ (values >> 31)


def _digests(texts: pa.Array) -> np.ndarray:
    return pd.util.hash_array(texts.cast(pa.large_binary()).to_numpy(zero_copy_only=False), categorize=False)


def _days(times: pa.Array) -> np.ndarray:
    return times.cast(pa.date32()).cast(pa.int32()).fill_null(-_1970).to_numpy() + _1970


def _flags(column: pa.Array) -> np.ndarray:
    return column.fill_null(False).to_numpy(zero_copy_only=False)
