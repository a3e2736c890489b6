"""Cypher values as plain Python."""

import math
from datetime import date
from typing import Any

from neo4j import time
from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point

from kg.errors import QueryError
from kg.language import t
from kg.schema import OWN_LABEL


def native(value: Any) -> Any:
    """``value`` without driver types: dates as ``datetime.date``, graph elements as dictionaries."""
    match value:
        case str() | int() | float() | None:
            return value
        case Node():
            return {"labels": sorted(value.labels - {OWN_LABEL}), "properties": native(dict(value))}
        case Relationship():
            start, end = (node.get("uid", node.element_id) for node in value.nodes if node is not None)
            return {"type": value.type, "start": start, "end": end, "properties": native(dict(value))}
        case Path():
            return {"nodes": native(value.nodes), "relationships": native(value.relationships)}
        case time.Date() | time.DateTime() | time.Time():
            return value.to_native()
        case time.Duration():
            return value.iso_format()
        case Point():
            return {"srid": value.srid, "coordinates": list(value)}
        case bytes() | bytearray():
            return f"<{len(value)} bytes>"
        case dict():
            return {key: native(item) for key, item in value.items()}
        case list() | tuple():
            return [native(item) for item in value]
    # The driver leaves this within a list or map, in place of what Python cannot hold.
    if type(value).__name__ == "BrokenHydrationObject":
        raise unshowable()
    return value


def unshowable() -> QueryError:
    return QueryError(t("The result holds a value that cannot be shown, such as a date after the year 9999."))


def plain(value: Any) -> Any:
    """``value`` ready for strict JSON: as ``native``, with dates in ISO form and null for NaN."""
    match value := native(value):
        case float():
            return value if math.isfinite(value) else None
        case str() | int() | None:
            return value
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case list():
            return [plain(item) for item in value]
        case _ if str(value) in ("NaT", "<NA>"):
            return None
        case date():
            return value.isoformat().removesuffix("T00:00:00")
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)
