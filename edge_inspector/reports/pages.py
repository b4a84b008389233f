"""The templates of the printed pages."""

import html
import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

_FIGURE = re.compile(r"\d{4}-\d\d-\d\d|\d[\d.]* (?:h \d+ )?(?:sq )?(?:mm|min|m|yd|s)\b²?")
_templates = Environment(
    loader=PackageLoader("edge_inspector.reports", "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


def render_page(template: str, **values: object) -> bytes:
    return _templates.get_template(template).render(values, unbroken=unbroken).encode()


def unbroken(text: str) -> Markup:
    """As HTML in which no line ends inside a date, or between a number and its unit."""
    return Markup(_FIGURE.sub(r'<span class="figure">\g<0></span>', html.escape(text)))
