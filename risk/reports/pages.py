"""The HTML reports. Every value is escaped unless it is a chart."""

from typing import Any

from kg import formats
from risk.reports.provenance import GENERATED

_FILTERS = (formats.money, formats.percent, formats.probability, formats.number, formats.day, formats.count)


def render(template: str, **values: Any) -> str:
    """The page ``templates/<template>.html``."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from risk.reports import charts

    pages = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    pages.filters |= {function.__name__: function for function in _FILTERS}
    pages.tests["missing"] = formats.missing
    return pages.get_template(f"{template}.html").render(charts=charts, GENERATED=GENERATED, **values)
