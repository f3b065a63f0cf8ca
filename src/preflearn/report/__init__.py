"""Explanations as plain objects; text, plots and HTML render them."""

from typing import TYPE_CHECKING

from preflearn.lazy import lazy_names

if TYPE_CHECKING:
    from preflearn.report import plots as plots
    from preflearn.report.page import html as html
    from preflearn.report.svg import Plot as Plot

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "Plot": "svg",
        "html": "page",
        "plots": "plots",
    },
)
