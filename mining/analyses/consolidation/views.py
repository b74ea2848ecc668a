"""The largest savings, what came of earlier ones, and the dearest prices."""

from ....schemas.month import Month
from ....schemas.view import Headline, Listing, Nothing, Remark, Results, Section, Words, view
from ....schemas.wording import counted
from .tables import CONSOLIDATION, PRICES, SAVING

_SAVINGS = """
    SELECT company_id, target_supplier_id, company_name "Company", category "Category",
        target_supplier_name "Move purchases to", suppliers "Suppliers now", spend "Spend", saving "Saving"
    FROM supplier_consolidation WHERE saving > 0 ORDER BY saving DESC, company_id, category"""
_SCATTERED = """
    SELECT company_id, company_name "Company", category "Category", suppliers "Suppliers",
        suppliers_needed "Fewest that sell it all", spend "Spend", tail_spend "Spend with its smallest suppliers"
    FROM supplier_consolidation WHERE suppliers > 1 ORDER BY suppliers DESC, company_id, category"""
_PRICES = """
    SELECT company_id, supplier_id, description "Article", company_name "Company", supplier_name "Supplier",
        {currency: currency, amount: price} "Price", {currency: currency, amount: reference_price} "Usual price",
        variance "Extra paid"
    FROM price_variance WHERE variance > 0 ORDER BY variance DESC, company_id, supplier_id, article, unit"""
_RISES = """
    SELECT company_id, supplier_id, description "Article", company_name "Company", supplier_name "Supplier",
        {currency: currency, amount: price} "Price", {currency: currency, amount: earlier_price} "Last year",
        price_effect "Change due to price", quantity_effect "Change due to quantity"
    FROM price_changes WHERE price > earlier_price
    ORDER BY price_effect DESC, company_id, supplier_id, article, unit, currency"""
_REALISED = """
    SELECT company_id, company_name "Company", category "Category",
        strftime(min(found_month), '%Y-%m') "First found", sum(saving) "Saving", sum(realised) "Realised"
    FROM realised_savings GROUP BY company_id, company_name, category
    ORDER BY sum(saving) DESC, company_id, category"""


@view("Savings", "Could a buyer use fewer suppliers and pay less?", ("company", "category"))
def savings(results: Results) -> Section:
    first = results.sql("SELECT min(first_month) FROM supplier_consolidation").item()
    months = (
        len(Month.of(first).through(results.month)) if first else results.settings.consolidation.window_months
    )
    window = counted(months, "month")
    no_spread = Nothing("No company uses more than one named supplier in a category.", [CONSOLIDATION])
    no_excess = Nothing("No price was above the usual.", [PRICES])
    prices = {"Price": "price", "Usual price": "price"}
    rows = [
        [Listing(f"Most suppliers in one category over {window}", _SCATTERED, no_spread, most=5)],
        [Listing("Prices above the usual this month", _PRICES, no_excess, prices, most=5)],
    ]
    if results.row("FROM price_changes WHERE price > earlier_price LIMIT 1"):
        formats = {
            "Price": "price",
            "Last year": "price",
            "Change due to price": "change",
            "Change due to quantity": "change",
        }
        rows.append([Listing("Prices above the same months of last year", _RISES, formats=formats, most=5)])
    earlier = results.row("SELECT sum(saving) AS found, sum(realised) AS realised FROM realised_savings")
    if earlier["found"]:
        # What is realised is counted on later purchases, so it is no part of what was found.
        outcome = "{realised:money} less" if earlier["realised"] > 0 else "no less, on balance,"
        line = Words(
            "Savings of {found:money} were found in earlier months. "
            f"Later purchases of those articles have cost {outcome} than at the usual prices.",
            **earlier,
        )
        rows += [[Remark("Follow-through", line)], [Listing("Savings found earlier", _REALISED, most=5)]]
    if not (saving := results.sql("SELECT sum(saving) FROM supplier_consolidation").item()):
        none = (
            "No saving can be shown. Prices that rest on too few other companies are left out."
            if results.is_pack
            else "No saving was found on articles whose prices compare."
        )
        return Section(Nothing(none, [CONSOLIDATION, SAVING]), rows)
    answer = (
        "Moving purchases to a cheaper supplier already in use could save {saving:money} on "
        "purchases over {window}."
    )
    return Section(
        Words(answer, saving=saving, window=window),
        [[Listing(f"Largest savings over {window}", _SAVINGS)], *rows],
        [Headline("Possible saving", Words("{saving:money}", saving=saving), f"on purchases over {window}")],
    )
