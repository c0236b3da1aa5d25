"""HTML from the templates. Jinja escapes every value, so users' text stays text."""

from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from hstat.presentation.language import Messages
from hstat.presentation.text.account import number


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
    environment.filters["shown"] = _shown
    environment.tests["missing"] = pd.isna
    environment.tests["numeric"] = pd.api.types.is_numeric_dtype
    return environment


def _shown(value: Any) -> str:
    if pd.isna(value):
        return ""
    return number(value) if isinstance(value, float) else str(value)
