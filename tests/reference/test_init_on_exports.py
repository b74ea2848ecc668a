"""Each kind of finance export through `init` and `ingest`, with no edit between."""

import json
from decimal import Decimal

import pytest
from spendtide.schemas.errors import SpendtideError
from spendtide.warehouse.proposal.propose import make_project
from support.projects import ingest, query

pytestmark = pytest.mark.reference

SPEND = """
    SELECT count(*), round(sum(total), 2), min(order_date)::TEXT, max(order_date)::TEXT, count(DISTINCT supplier_id)
    FROM core.orders WHERE is_spend"""


def outcome(folder, file, currency):
    try:
        make_project(folder, [file], currency)
        if problem := ingest(folder).problem:
            return problem
    except SpendtideError as error:
        return str(error)
    return (*query(folder, SPEND).row(0), query(folder, "FROM meta.rejected_rows").height)


def test_every_export_gives_its_answer_or_is_refused_as_it_should_be(reference_data, tmp_path):
    answers = json.loads((reference_data / "exports/expected.json").read_text("utf-8"))
    wrong = {}
    for name, facts in answers.items():
        found = outcome(tmp_path / name, reference_data / "exports" / name, facts["currency"])
        if facts.get("refuse"):
            is_right = isinstance(found, str)
        else:
            total = Decimal(facts["total"])
            is_right = found == (facts["orders"], total, facts["first"], facts["last"], facts["suppliers"], 0)
        if not is_right:
            wrong[name] = found
    assert len(answers) == 42
    assert not wrong, "\n".join(f"{name}: {found}" for name, found in wrong.items())
