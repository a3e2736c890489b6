"""Invented names. Any likeness to a real firm, place or person is chance."""

from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Texts = NDArray[np.object_]


def texts(words: str, separator: str | None = None) -> Texts:
    """An array of Python strings, which numpy can index and join with ``+``."""
    return np.array(words.split(separator), dtype=object)


def _compounds(starts: str, ends: str) -> Texts:
    return np.array([start + end for start, end in product(starts.split(), ends.split())], dtype=object)


BRANDS = _compounds(
    "Alder Ambry Arden Bell Birch Bram Bryn Cald Cedar Corv Dal Dorn Elm Esk Fal Fenn Gald Garn Hale Hazel "
    "Isen Ivor Jas Juni Kel Kest Lark Lin Mal Merr Nor Oak Orr Pell Pren Quill Ren Rowan Sable Sorr Tarn "
    "Thal Ul Umber Vant Vesp Wend Wren Yarr Zel",
    "avon bara brook cairn crest dora fell gate haven holt ion lyn mara mere moor nova ora quay reach ridge "
    "sund tide vale vik ward",
)
PROVINCES = texts("Anmere Beloria Corvane Duskland Eastmarch Fenwold Galdria Highmoor Iverness Jorvale")
CITY_ENDINGS = texts(" Port, Springs, Junction", ",")
INDUSTRIES = texts("Materials,Industrials,Property,Energy,Consumer,Technology,Utilities,Transport", ",")
#: Four trades for each industry, in the order of ``INDUSTRIES``.
TRADES = texts(
    "Steel Chemicals Cement Aluminium  Machinery Construction Shipbuilding Engineering "
    "Homes Estates Land Hotels  Coal Petroleum Solar Mining  Foods Textiles Retail Motors "
    "Electronics Software Optics Pharma  Power Water Gas Heating  Logistics Highways Ports Airways"
)
UNDERWRITERS = texts(
    "Northlight Securities,Tidemark Bank,Copperleaf Securities,Old Quay Bank,Sunward Capital,"
    "Longbarrow Bank,Kitewing Securities,Stonewell Bank,Brightfen Capital,Marshgate Securities",
    ",",
)
AGENCIES = texts("Plumbline Ratings,Truevane Credit,Lodestone Ratings,Fairweather Credit", ",")
FUNDS = texts("Steady Income Fund,Credit Opportunities Fund,Short Duration Fund,Pension Mandate", ",")
_GIVEN = texts("Ada Bo Cai Dara Eli Fen Gia Hui Ira Jun Kai Lian Mei Noor Omi Pia Rui Sol Tao Uma Wen Yan")
_FAMILY = _compounds("Ash Bran Cor Dun Ever Fair Glen Holl Mar Tal", "dry lo ven wick sey tam")


def brands(rng: np.random.Generator, size: int) -> Texts:
    """Brand words, none used twice before all have been used."""
    return np.resize(rng.permutation(BRANDS), size)


def people(rng: np.random.Generator, size: int) -> Texts:
    """Personal names. As in life, different people may share one."""
    return rng.choice(_GIVEN, size) + " " + rng.choice(_FAMILY, size)


def distinct(names: Texts) -> Texts:
    """The names, with a word after the first few repeats of each and a number after the rest."""
    repeat = pd.Series(names).groupby(names, sort=False).cumcount().to_numpy()
    words = texts(", East, West, North, South", ",")
    return names + np.where(repeat < len(words), words.take(repeat, mode="clip"), numbered(" No. ", repeat))


def numbered(prefix: str, numbers: NDArray[np.integer], width: int = 0) -> Texts:
    """Identifiers such as ``P000012``."""
    return (prefix + pd.Series(numbers).astype(str).str.zfill(width)).to_numpy(dtype=object)
