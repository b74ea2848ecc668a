"""What was loaded, checked and computed."""

from ..table import Column, Table, Type
from .columns import (
    COMPANY_ID,
    ENTITY,
    MONTH,
    ORDER_ID,
    ORDERS,
    SOURCE,
    SPEND,
    count,
    day,
    flag,
    money,
    number,
    share,
    text,
)
from .core import LOAD_ID, ROW_NUMBER
from .inputs import INPUTS

_FILE = text("file", "The file's name when it was delivered")
_FILE_AMOUNT = Column("amount", Type.DECIMAL, "Its value, where readable", unit="as exported", nullable=True)


def _moment(name: str, meaning: str) -> Column:
    return Column(name, Type.TIMESTAMP, meaning, unit="UTC")


FORMAT = Table(
    "meta.format",
    "The one row that says how this warehouse is laid out.",
    key=("version",),
    columns=(count("version", "The format's version"),),
)

LOADS = Table(
    "meta.loads",
    "One delivered file. rows_read is the sum of rows loaded, known, rejected and skipped.",
    key=("load_id",),
    columns=(
        LOAD_ID.named("load_id", "Its place in the sequence of deliveries; later ones win"),
        SOURCE,
        text("role", "What the file holds", *INPUTS),
        _FILE,
        text("sha256", "The hash of its bytes, and its name in the archive"),
        _moment("delivered_at", "When it was first read"),
        count("rows_read", "Every row of the file"),
        count("rows_loaded", "Rows that were new or changed"),
        count("rows_known", "Rows that had been delivered already"),
        count("rows_rejected", "Rows that could not be loaded; see meta.rejected_rows"),
        count("rows_skipped", "Rows that are not data: titles, headers, notes, blanks and totals"),
        count("rows_in_use", "Rows that no later delivery has replaced"),
        count("rows_overlapping", "Rows without an id that an earlier file has too, and that count twice"),
        _FILE_AMOUNT.named("amount_rejected", "The readable value of its rejected rows"),
        _FILE_AMOUNT.named("amount_skipped", "The value of its rows in meta.skipped_rows"),
    ),
)

REJECTED_ROWS = Table(
    "meta.rejected_rows",
    "One row of a file that could not be loaded, and that no later file has mended.",
    key=("load_id", "row_number"),
    columns=(
        LOAD_ID,
        SOURCE,
        _FILE,
        ROW_NUMBER,
        text("reason", "What is wrong with it"),
        day("order_date", "Its date, where readable").optional(),
        text("order_id", "Its order's id, where readable").optional(),
        _FILE_AMOUNT,
        text("content", "Its cells").optional(),
    ),
)

SKIPPED_ROWS = Table(
    "meta.skipped_rows",
    "One row of a file that has money on it but is not data, such as a total.",
    key=("load_id", "row_number"),
    columns=(LOAD_ID, SOURCE, _FILE, ROW_NUMBER, _FILE_AMOUNT, text("content", "Its cells").optional()),
)

WAITING = Table(
    "meta.waiting_orders",
    "One order that is loaded but not yet in core, because half of it has not arrived.",
    key=("source", "order_id"),
    columns=(
        SOURCE,
        ORDER_ID,
        text("waits_for", "Its header, or the priced lines that would give its total", "header", "lines"),
        _FILE_AMOUNT,
        LOAD_ID,
    ),
)

MONTHS = Table(
    "meta.months",
    "One month that has orders or is analysed.",
    key=("month",),
    columns=(
        MONTH,
        text("state", "Where it stands", "analysed", "stale", "incomplete", "blocked", "held_back"),
        text("reason", "Why it is not analysed").optional(),
        ORDERS,
        SPEND,
    ),
)

CHECKS = Table(
    "meta.checks",
    "One check of the month gate, on one source in one month.",
    key=("month", "source", "check_name"),
    columns=(
        MONTH,
        SOURCE,
        text("check_name", "The check"),
        text("outcome", "Its result", "passed", "warned", "blocked", "accepted"),
        number("value", "What was measured: a share, a ratio to the usual, or an observed value").optional(),
        number("low", "The least that passes").optional(),
        number("high", "The most that passes").optional(),
        text("detail", "What is amiss, with the figures").optional(),
    ),
)

VALIDATIONS = Table(
    "meta.validations",
    "One run of a Great Expectations suite: your own on one month, or the built-in one on all months.",
    key=("month", "suite_name"),
    columns=(
        MONTH.named("month", "The month validated; for the built-in suite, the last of them"),
        text("suite_name", "'month gate', or the path of your own suite"),
        flag("success", "Every expectation was met"),
        text("suite", "The ExpectationSuite, as JSON"),
        text("result", "The ExpectationSuiteValidationResult, as JSON"),
    ),
)

JOINS = Table(
    "meta.identity_joins",
    "One spelling or id that counts as the same buyer, company or supplier as another.",
    key=(),
    columns=(
        ENTITY,
        text("entity_id", "The id that they share"),
        SOURCE,
        text("exported_as", "The name or id in the export, which the aliases file can set apart"),
        text("evidence", "Why it was joined"),
        text("joined_to", "The name or id that it was joined to"),
    ),
)

SPELLINGS = Table(
    "meta.spellings",
    "One name under which a company's orders have a buyer or supplier that goes by several.",
    key=("entity", "entity_id", "company_id", "name"),
    columns=(
        ENTITY,
        text("entity_id", "The buyer's or supplier's id"),
        COMPANY_ID,
        text("name", "The name in the export, or in its master file"),
    ),
)

LOOKALIKES = Table(
    "meta.identity_proposals",
    "Two suppliers or companies that are kept apart but may be one; the aliases file can join them.",
    key=("rank",),
    columns=(
        count("rank", "Its place by spend, from 1"),
        ENTITY,
        text("entity_id", "The id of the larger"),
        text("name", "Its name"),
        text("other_id", "The id of the smaller"),
        text("other_name", "Its name"),
        share("similarity", "How alike the names are"),
        money("spend", "The spend of both, in all months"),
    ),
)

REVIEWS = Table(
    "meta.reviews",
    "One open question to the user. `spendtide review` answers it.",
    key=("review_id",),
    columns=(
        text("review_id", "The same in every run, until it is answered"),
        text("kind", "What sort of doubt it is"),
        SOURCE.optional(),
        LOAD_ID.named("load_id", "The delivery that raised it").optional(),
        _FILE.optional(),
        text("question", "What is in doubt, in a sentence or two"),
        money("amount", "The money at stake"),
        flag("is_blocking", "It holds new files back; otherwise the first choice applies meanwhile"),
        Column("choices", Type.TEXT_LIST, "The possible answers"),
        Column("meanings", Type.TEXT_LIST, "What each would do"),
        Column("totals", Type.DECIMAL_LIST, "The spend of all months with each", unit="project currency"),
        Column("examples", Type.TEXT_LIST, "The largest of the rows in doubt"),
        text("topic", "What the reviews that one `--always` answers have in common"),
    ),
)

RESTATEMENTS = Table(
    "meta.restatements",
    "One change to the orders of a month that had been analysed.",
    key=("month", "restated_at"),
    columns=(
        MONTH,
        _moment("restated_at", "When the change was loaded"),
        text("cause", "The files, answers, settings or upgrade behind it"),
        ORDERS.named("orders_before", "Orders until then"),
        ORDERS.named("orders_after", "Orders since"),
        money("spend_before", "Spend until then"),
        money("spend_after", "Spend since"),
    ),
)

RUNS = Table(
    "meta.runs",
    "One run that published the warehouse.",
    key=("started_at",),
    columns=(
        _moment("started_at", "When it began"),
        number("seconds", "How long it took", "seconds"),
        MONTH.named("month", "The newest analysed month after it").optional(),
        count("files_loaded", "New deliveries"),
        count("steps_computed", "Steps that ran, over all months"),
        text("problem", "Why it stopped short of the month asked for").optional(),
    ),
)

JOURNAL = Table(
    "meta.journal",
    "One line of .spendtide/journal.jsonl, from which a lost or damaged journal is restored.",
    key=("position",),
    columns=(
        count("position", "Its place in the journal, from 1"),
        text("line", "The entry and its hash, as JSON"),
    ),
)

LEDGER = Table(
    "meta.ledger",
    "One fingerprint. Work is done again only when its fingerprint changes.",
    key=("kind", "name", "month"),
    columns=(
        text("kind", "What it is of", "declaration", "rows", "inputs", "step"),
        text("name", "The table or step"),
        MONTH.optional(),
        text("fingerprint", "A hash of the declaration, the rows, or all that went into them"),
    ),
)

TABLES = (
    LOADS,
    REJECTED_ROWS,
    SKIPPED_ROWS,
    WAITING,
    JOINS,
    SPELLINGS,
    LOOKALIKES,
    REVIEWS,
    MONTHS,
    CHECKS,
    VALIDATIONS,
    RESTATEMENTS,
    RUNS,
    JOURNAL,
    LEDGER,
    FORMAT,
)
