import polars as pl
import pytest
from pandera.errors import SchemaErrors
from spendtide.schemas.errors import TableError
from spendtide.schemas.table import Column, Table, Type
from spendtide.schemas.tables.columns import count, number, share, text
from spendtide.schemas.validation import pandera_schema, validated

SCORES = Table(
    "results.scores",
    "One score.",
    key=("kind", "rank"),
    columns=(
        text("kind", "", "a", "b"),
        count("rank", ""),
        share("share", ""),
        number("score", "").optional(),
    ),
)
GOOD = {"kind": ["a", "a"], "rank": [1, 2], "share": [0.0, 1.0], "score": [None, -3.0]}


def test_good_rows_pass():
    assert validated(SCORES, pl.DataFrame(GOOD)).to_dict(as_series=False) == GOOD


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": ["a", "c"]},
        {"rank": [1, 1]},
        {"rank": [1, -1]},
        {"rank": [1, None]},
        {"rank": ["1", "two"]},
        {"share": [0.0, 1.5]},
        {"score": [0.0, float("nan")]},
        {"score": [0.0, float("inf")]},
    ],
    ids=str,
)
def test_a_broken_declaration_is_refused(fault):
    with pytest.raises(TableError, match=r"results\.scores"):
        validated(SCORES, pl.DataFrame(GOOD | fault))


def test_the_error_gives_each_of_panderas_failure_cases():
    with pytest.raises(TableError) as raised:
        validated(SCORES, pl.DataFrame(GOOD | {"rank": [1, 1], "share": [0.5, 1.5]}))
    assert (
        "share fails less_than_or_equal_to(1) in 1 of 2 rows, such as {'kind': 'a', 'rank': 1, 'share': 1.5"
        in str(raised.value)
    )
    assert "(kind, rank) fails multiple_fields_uniqueness in 2 of 2 rows" in str(raised.value)
    assert isinstance(raised.value.__cause__, SchemaErrors)


def test_the_schema_checks_types_on_a_frame_of_the_users():
    schema, rows = pandera_schema(SCORES), pl.DataFrame(GOOD)
    assert schema.validate(rows).equals(rows)
    with pytest.raises(SchemaErrors) as raised:
        schema.validate(rows.cast({"rank": pl.Float64}), lazy=True)
    assert raised.value.failure_cases["column"].to_list() == ["rank"]


@pytest.mark.parametrize("kind", Type)
def test_every_type_may_be_null_only_if_declared_so(kind):
    column, rows = Column("a", kind, ""), pl.DataFrame({"a": [None]}, {"a": kind.polars})
    pandera_schema(Table("results.a", "", (), (column.optional(),))).validate(rows)
    with pytest.raises(TableError, match="a fails not_nullable in 1 of 1 rows"):
        validated(Table("results.a", "", (), (column,)), rows)
