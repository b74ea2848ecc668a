"""The items that head most buyers' lists."""

from ....schemas.view import Listing, Nothing, Results, Section, Words, view
from .tables import LISTS

_LEADING = """
    SELECT item_id, any_value(item_name) "Item", any_value(supplier_name) "Supplier",
        count(*) "Buyers who should see it first"
    FROM recommendations WHERE rank = 1 GROUP BY item_id ORDER BY count(*) DESC, item_id"""


@view("Next purchases", "What should each buyer be shown next?")
def next_purchases(results: Results) -> Section:
    if not (buyers := results.sql("SELECT count(*) FROM recommendations WHERE rank = 1").item()):
        return Section(Nothing("There is no item to show a buyer who has not had it.", [LISTS]))
    answer = Words(
        "There are suggestions for {buyers:count:buyer}: items that they have not bought before.",
        buyers=buyers,
    )
    return Section(answer, [[Listing("Items most often suggested first", _LEADING, most=5)]])
