"""A model's report as one page, and its plots."""

from typing import TYPE_CHECKING

from preflearn.lazy import lazy_names

if TYPE_CHECKING:
    from preflearn.display.svg import Plot as Plot
    from preflearn.report import plots as plots
    from preflearn.report.page import html as html

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "Plot": ".display.svg",
        "html": "page",
        "plots": "plots",
    },
)
