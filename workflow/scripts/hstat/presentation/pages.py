"""HTML from the templates. Jinja escapes every value, so users' text stays text."""

from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from hstat.presentation.language import Messages
from hstat.presentation.numbers import number


def render(template: str, language: str, **values: Any) -> str:
    page = _environment().get_template(template)
    return page.render(say=Messages("pages", language), language=language, **values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("hstat.presentation"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = number
    environment.tests["missing"] = pd.isna
    return environment
