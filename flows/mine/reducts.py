"""The reducts of any table."""

from collections.abc import Sequence

import polars as pl

from ...mining.algorithms.rough_sets import core, dependency, reducts
from ...schemas.wording import counted
from .tables import Mined, chosen_columns, user_faults

SHOWN = 20


def find_reducts(
    table: pl.DataFrame, decision: str | None, columns: Sequence[str], ignore: Sequence[str]
) -> Mined:
    mined, target = Mined(), [decision] if decision else []
    used = table.select(*dict.fromkeys([*chosen_columns(table, columns, ignore, target, mined), *target]))
    with user_faults():
        found = reducts(used, decision)
        extent = "which is all there are" if found.complete else "by a heuristic, so there may be more"
        mined.sentences.append(f"Found {counted(len(found), 'reduct')}, {extent}.")
        mined.sentences.append(
            f"In every reduct: {', '.join(map(str, core(used, decision))) or 'no column'}."
        )
        if decision:
            mined.sentences.append(
                f"The columns decide {decision} for {dependency(used, decision):.1%} of rows."
            )
    rows = pl.DataFrame(
        {"size": [len(names) for names in found], "columns": ["; ".join(map(str, n)) for n in found]}
    )
    mined.shown["The shortest reducts"], mined.files[""] = rows.head(SHOWN), rows
    return mined
