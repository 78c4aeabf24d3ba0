"""Checks the formulas that a page prints against the model of its companion.

`formulas` lists them, `places` finds where in the companion each section is checked, `reading`
decides what becomes of each link, and `pages` has the links proved or refuted.
"""

from schur.printed.pages import check_page, check_printed
from schur.printed.results import STATUSES, PageResult, PrintedResult, Status

__all__ = ["STATUSES", "PageResult", "PrintedResult", "Status", "check_page", "check_printed"]
