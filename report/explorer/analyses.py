"""The report's sections, each as a page."""

from ...schemas.view import Listing
from ..resolved import Absent, is_unanswered, resolve_block, worded_text
from .address import Address, NotFoundError
from .findings import turn_to_month
from .grid import Tabulation
from .page import Page
from .snapshot import Snapshot


def analysis_page(at: Address, snapshot: Snapshot) -> Page:
    month, results = turn_to_month(at, snapshot), snapshot.results
    if not (view := snapshot.views.get(at.get("view", next(iter(snapshot.views))))):
        raise NotFoundError(f"There is no section {at.get('view')}.")
    section, tables, rows = view.section(results), {}, []
    shows_method = at.get("show") == "method"
    for row in (*section.rows, *(section.appendix if shows_method else ())):
        rows.append([])
        for block in row:
            shown = resolve_block(block, results)
            if isinstance(block, Listing) and not isinstance(shown, Absent):
                tables[shown := str(len(tables) + 1)] = Tabulation(block)
            rows[-1].append(shown)
    values = {
        "month": month,
        "view": view,
        "answer": worded_text(section.answer, results),
        "warning": worded_text(section.warning, results),
        "is_unanswered": is_unanswered(section.answer, results),
        "rows": rows,
        "method_from": len(section.rows),
        "offers_method": bool(section.appendix) and not shows_method,
    }
    return Page("analysis.html", view.question, values, tables)
