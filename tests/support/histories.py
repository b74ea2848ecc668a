"""Seeded delivery histories that know the true purchases, and so the total that the books must end on.

A manner is a way of exporting. It states the truth and the truthful answers without consulting Spendtide.
"""

import os
import random
import time
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from decimal import Decimal

from support import projects

SUPPLIERS = (
    "Nova",
    "Birk",
    "Kontor",
    "Lys",
    "Papir",
    "Fragt",
    "Vand",
    "Kaffe",
    "Data",
    "Tryk",
    "Glas",
    "Jern",
)
STANDING = (("Rent", Decimal("4000.00")), ("Phone", Decimal("199.00")), ("Cleaning", Decimal("850.00")))
MOST_ANSWERS = 30

# What the user knows: whether rows that meet are one purchase, and whether rows that a file lacks are gone.
OTHERS = frozenset({"add", "keep", "ignore"})
UPDATES = frozenset({"merge", "keep", "ignore"})
REISSUES = frozenset({"merge", "remove", "ignore"})
PUT_BACK = frozenset({"merge", "remove", "restore"})


@dataclass(frozen=True)
class Purchase:
    number: str
    day: date
    company: str
    supplier: str
    lines: tuple[tuple[str, Decimal], ...]
    status: str = "Posted"

    @property
    def total(self):
        return sum(amount for _, amount in self.lines)


@dataclass
class Export:
    name: str
    purchases: list[Purchase]
    continues: bool = False
    """Its first order had its header in the export before."""


@dataclass
class Story:
    exports: list[Export]
    truth: list[Purchase]
    choices: frozenset[str]
    loads: tuple[str, ...] = ()
    """The load modes that describe it, so that they leave nothing to ask."""
    is_clear: bool = False
    hasty_loads: tuple[str, ...] = ()
    """Load modes that do not describe it, and must ask all the same."""


class Firm:
    """Makes purchases."""

    def __init__(self, chance, has_ids):
        self.chance, self.has_ids = chance, has_ids
        self.size = chance.choice((5, 8, 12, 20, 40, 80, 200))
        self.standing = STANDING[: chance.choice((0, 1, 2))]
        self.has_strays = chance.random() < 0.4
        self.next_number = chance.choice((1, 95, 4711))
        self.prefix = chance.choice(("", "", "PO-"))

    def amount(self):
        return Decimal(100 + int(self.chance.lognormvariate(10, 1.2))) / 100

    def lines(self, count=None):
        items = self.chance.sample(range(60), count or self.chance.choice((1, 1, 2, 3)))
        return tuple((f"I{item}", self.amount()) for item in items)

    def month(self, month, year=2024, company=None, strays=True):
        """What is booked in that month, in the order of its numbers. Nothing is dated after the 27th."""
        chance, first = self.chance, date(year, month, 1)
        drafts = [(first, supplier, (("FEE", amount),)) for supplier, amount in self.standing]
        while len(drafts) < self.size:
            drafts.append((first + timedelta(chance.randrange(27)), chance.choice(SUPPLIERS), self.lines()))
        if self.size >= 12 and chance.random() < 0.3:
            drafts[-1] = drafts[-2]  # The same thing bought twice in a day.
        drafts.sort(key=lambda draft: draft[0])
        for _ in range(1 + self.size // 50 if strays and self.has_strays and self.size >= 12 else 0):
            late = (first - timedelta(chance.randint(5, 50)), chance.choice(SUPPLIERS), self.lines())
            drafts.insert(chance.randrange(len(drafts)), late)
        numbers = range(self.next_number, self.next_number + len(drafts))
        self.next_number = numbers.stop
        return [
            Purchase(
                f"{self.prefix}{number}", day, company or chance.choice(("North", "South")), supplier, lines
            )
            for number, (day, supplier, lines) in zip(numbers, drafts, strict=True)
        ]

    def months(self, count=None, **options):
        return [self.month(month, **options) for month in range(1, 1 + (count or self.chance.choice((2, 3))))]

    def few(self, purchases):
        """The places of at least one of them, and at most a tenth."""
        return self.chance.sample(range(len(purchases)), self.chance.randint(1, max(1, len(purchases) // 10)))

    def repriced(self, purchase):
        (item, amount), *rest = purchase.lines
        factor = Decimal(self.chance.choice(("0.5", "0.93", "1.1", "1.25", "10")))
        return replace(purchase, lines=((item, round(amount * factor, 2)), *rest))

    def cancelled(self, purchase):
        return replace(purchase, status="Cancelled")

    def redated(self, purchase):
        return replace(purchase, day=purchase.day + timedelta(self.chance.randint(1, 9)))

    def changed(self, purchases, change):
        places = self.few(purchases)
        return [change(purchase) if place in places else purchase for place, purchase in enumerate(purchases)]


def _joined(months):
    return [purchase for month in months for purchase in month]


def _by_month(months):
    return [Export(f"2024-{number:02}", month) for number, month in enumerate(months, 1)]


def monthly(firm):
    months = firm.months()
    loads = ("add", *["merge"] * firm.has_ids, *["replace"] * (not firm.has_strays))
    return Story(_by_month(months), _joined(months), OTHERS, loads, is_clear=True)


def one_name_overwritten(firm):
    story = monthly(firm)
    return replace(story, exports=[replace(export, name="latest") for export in story.exports])


def _amended(firm, change):
    january, february = firm.months(2)
    right = firm.changed(january, change)
    amendments = [purchase for purchase in right if purchase not in january]
    if firm.chance.random() < 0.5:
        exports = _by_month([january, amendments + february])
    else:
        exports = [*_by_month([january, february]), Export("amendments", amendments)]
    return Story(exports, right + february, UPDATES, ("merge",), is_clear=True)


def amended_amount(firm):
    return _amended(firm, firm.repriced)


def amended_status(firm):
    return _amended(firm, firm.cancelled)


def amended_date(firm):
    return _amended(firm, firm.redated)


def year_to_date(firm):
    months = firm.months()
    exports = [Export(f"to-{end:02}", _joined(months[:end])) for end in range(1, len(months) + 1)]
    loads = (*["merge"] * firm.has_ids, *["replace"] * (not firm.has_strays))
    return Story(exports, _joined(months), REISSUES, loads, is_clear=True)


def rolling_window(firm):
    months = firm.months(firm.chance.choice((3, 4)), strays=False)
    exports = [Export(f"to-{end:02}", _joined(months[end - 2 : end])) for end in range(2, len(months) + 1)]
    return Story(exports, _joined(months), UPDATES, ("replace", *["merge"] * firm.has_ids), firm.has_ids)


def _reissued(firm, first, second, others=()):
    name = firm.chance.choice(("2024-01", "2024-01-corrected"))
    exports = [Export("2024-01", first), *[Export("2024-02", others)] * bool(others), Export(name, second)]
    return Story(exports, [*second, *others], REISSUES, ("replace",) * (not firm.has_strays))


def corrected_reissue(firm):
    january, february = firm.months(2)
    story = _reissued(
        firm, january, firm.changed(january, firm.repriced), february[: firm.chance.choice((0, 999))]
    )
    # Without ids, four equal rows in five could as well be another unit's standing charges.
    return replace(
        story, loads=story.loads + ("merge",) * firm.has_ids, is_clear=firm.has_ids or firm.size >= 20
    )


def numbers_restart(firm):
    exports = []
    for year in (2023, 2024):
        firm.next_number = 1
        exports.append(Export(f"{year}-01", firm.month(1, year)))
    truth = _joined(export.purchases for export in exports)
    return Story(exports, truth, OTHERS, ("add",), hasty_loads=("merge",) * firm.has_ids)


def two_units(firm):
    """With ids they use the same numbers; without, they share a few standing charges."""
    if not firm.has_ids:
        firm.size, firm.standing = firm.chance.choice((5, 8, 12)), STANDING[: firm.chance.choice((2, 3))]
    start, exports = firm.next_number, []
    for unit in ("North", "South"):
        firm.next_number = start
        exports.append(Export(f"2024-01-{unit.lower()}", firm.month(1, company=unit)))
    truth = _joined(export.purchases for export in exports)
    return Story(exports, truth, OTHERS, ("add",), hasty_loads=("merge",) * firm.has_ids)


def credit_note(firm):
    january, february = firm.months(2)
    for place in firm.few(january):
        order = january[place]
        share = firm.chance.choice((Decimal(1), Decimal("0.25")))
        lines = tuple((item, -round(amount * share, 2)) for item, amount in order.lines)
        february.append(replace(order, day=date(2024, 2, firm.chance.randint(1, 27)), lines=lines))
    return Story(_by_month([january, february]), january + february, OTHERS, ("add",))


def paged_lines(firm):
    month = firm.month(1)
    place, lines, cut = len(month) // 2, firm.lines(5), firm.chance.randint(1, 4)
    order = month[place] = replace(month[place], lines=lines)
    exports = [
        Export("page-1", [*month[:place], replace(order, lines=lines[:cut])]),
        Export("page-2", [replace(order, lines=lines[cut:]), *month[place + 1 :]], continues=True),
    ]
    return Story(exports, month, OTHERS, ("add",))


def call_offs(firm):
    months = firm.months()
    for order in [months[0][place] for place in firm.few(months[0])]:
        for number, month in enumerate(months[1:], 2):
            lines = tuple((item, firm.amount()) for item, _ in order.lines)
            month.append(replace(order, day=date(2024, number, firm.chance.randint(1, 27)), lines=lines))
    return Story(_by_month(months), _joined(months), OTHERS, ("add",))


def deleted_orders(firm):
    january = firm.month(1)
    deleted = firm.few(january)
    left = [purchase for place, purchase in enumerate(january) if place not in deleted]
    story = _reissued(firm, january, left)
    # `replace` covers only the days from a file's first to its last.
    has_same_days = (left[0].day, left[-1].day) == (january[0].day, january[-1].day)
    return story if has_same_days else replace(story, loads=())


def lost_zeros(firm):
    firm.prefix = ""
    january = firm.month(1)
    padded = [replace(purchase, number=purchase.number.zfill(7)) for purchase in january]
    return _reissued(
        firm, padded, firm.changed(january, firm.repriced) if firm.chance.random() < 0.5 else january
    )


def original_put_back(firm):
    january = firm.month(1)
    names = firm.chance.choice((("2024-01",) * 3, ("2024-01", "2024-01-corrected", "2024-01-original")))
    versions = (january, firm.changed(january, firm.repriced), january)
    return Story(list(map(Export, names, versions)), january, PUT_BACK)


def original_copied_by_mistake(firm):
    january = firm.month(1)
    right = firm.changed(january, firm.repriced)
    names = ("2024-01", "2024-01-corrected", "2024-01 (1)")
    return Story(list(map(Export, names, (january, right, january))), right, REISSUES)


def status_reissue(firm):
    january = firm.month(1)
    if firm.chance.random() < 0.5:
        return _reissued(firm, january, firm.changed(january, firm.cancelled))
    return _reissued(firm, [replace(purchase, status="Pending") for purchase in january], january)


def shared_boundary_day(firm):
    january, february = firm.months(2, strays=False)
    shared = [purchase for purchase in january if purchase.day == january[-1].day]
    return Story(_by_month([january, shared + february]), january + february, UPDATES, ("replace",))


def pending_then_posted(firm):
    january, february = firm.months(2, strays=False)
    pending = Purchase("", date(2024, 1, 30), "North", "Hotel", (("STAY", Decimal("400.00")),), "Pending")
    posted = replace(pending, lines=(("STAY", Decimal("372.50")),), status="Posted")
    exports = _by_month([[*january, pending], [posted, *february]])
    return Story(exports, [*january, posted, *february], REISSUES, ("replace",))


ANY_SHAPE = ("orders", "lines", "both")
_WITH_IDS = {
    monthly: ANY_SHAPE,
    one_name_overwritten: ANY_SHAPE,
    amended_amount: ANY_SHAPE,
    amended_status: ANY_SHAPE,
    amended_date: ANY_SHAPE,
    year_to_date: ANY_SHAPE,
    rolling_window: ANY_SHAPE,
    corrected_reissue: ANY_SHAPE,
    numbers_restart: ANY_SHAPE,
    two_units: ANY_SHAPE,
    credit_note: ANY_SHAPE,
    paged_lines: ("lines", "both"),
    call_offs: ("orders", "lines"),
    deleted_orders: ANY_SHAPE,
    lost_zeros: ANY_SHAPE,
    original_put_back: ANY_SHAPE,
    original_copied_by_mistake: ANY_SHAPE,
}
_WITHOUT_IDS = (
    monthly,
    one_name_overwritten,
    year_to_date,
    rolling_window,
    corrected_reissue,
    status_reissue,
    shared_boundary_day,
    pending_then_posted,
    two_units,
)
MANNERS = {tell.__name__: (tell, True, shapes) for tell, shapes in _WITH_IDS.items()} | {
    f"no_ids_{tell.__name__}": (tell, False, ("orders", "orders", "lines")) for tell in _WITHOUT_IDS
}


@dataclass
class History:
    manner: str
    traits: str
    settings: str
    runs: list[list[dict[str, str]]]
    """For each run, the exports that arrive before it, each as the text of its files by name."""
    total: Decimal
    choices: frozenset[str]
    is_clear: bool
    clears_inbox: bool


def history(seed):
    """Seeds go through the manners in turn."""
    manner = list(MANNERS)[seed % len(MANNERS)]
    tell, has_ids, shapes = MANNERS[manner]
    chance = random.Random(seed)
    firm = Firm(chance, has_ids)
    shape, has_company = chance.choice(shapes), chance.random() < 0.6
    story = tell(firm)
    modes = story.loads + story.hasty_loads
    load = chance.choice(modes) if modes and chance.random() < 0.3 else None
    is_paged = any(export.continues for export in story.exports)

    header = (
        ["order_id"] * has_ids + ["order_date", "supplier_name", "status"] + ["company_name"] * has_company
    )
    columns = {
        "orders": {"orders": [*header, "total"]},
        "lines": {"lines": [*header, "item_number", "amount"]},
        # Without a total in the header, lost lines show in the spend.
        "both": {
            "orders": header + ["total"] * (not is_paged),
            "lines": ["order_id", "item_number", "amount"],
        },
    }[shape]
    settings = ['currency = "DKK"']
    for role, fields in columns.items():
        mapping = ", ".join(f'{name} = "{name}"' for name in fields)
        settings += [f"[sources.firm.{role}]", f'files = "inbox/{role}-*.csv"', f"columns = {{ {mapping} }}"]
        has_days = "order_date" in fields
        if load and (load != "replace" or has_days):
            settings.append(f'load = "{load}"')

    files = [
        {f"{role}-{export.name}.csv": _csv(export, role, fields) for role, fields in columns.items()}
        for export in story.exports
    ]
    # Only a run in between can tell that a file was overwritten, or came back.
    names = {export.name for export in story.exports}
    contents = {tuple(export.purchases) for export in story.exports}
    at_once = len(names) == len(contents) == len(files) and chance.random() < 0.5
    return History(
        manner,
        traits=f"{shape}, {firm.size} a month, {load=}, {has_company=}, {at_once=}",
        settings="\n".join(settings) + "\n",
        runs=[files] if at_once else [[export] for export in files],
        total=sum(purchase.total for purchase in story.truth if purchase.status != "Cancelled"),
        choices=story.choices,
        is_clear=story.is_clear or load in story.loads,
        clears_inbox=chance.random() < 0.3,
    )


def _csv(export, role, fields):
    rows = [fields]
    for purchase in export.purchases[export.continues and role == "orders" :]:
        for item, amount in purchase.lines if role == "lines" else [(None, None)]:
            cells = {
                "order_id": purchase.number,
                "order_date": purchase.day,
                "supplier_name": purchase.supplier,
                "company_name": purchase.company,
                "status": purchase.status,
                "total": purchase.total,
                "item_number": item,
                "amount": amount,
            }
            rows.append([str(cells[name]) for name in fields])
    return "".join(",".join(row) + "\n" for row in rows)


@dataclass
class Outcome:
    needless_question: str | None = None
    answers: list[str] = field(default_factory=list)
    fault: str | None = None


class _WrongError(Exception):
    pass


def play(history, folder):
    """Delivers the history to a new project in `folder`, and answers truthfully where it has to."""
    outcome = Outcome()
    (folder / "inbox").mkdir(parents=True)
    (folder / "spendtide.toml").write_text(history.settings)
    projects.declare_tables(folder)
    try:
        for exports in history.runs:
            _drop(exports, folder / "inbox", history.clears_inbox)
            problem = projects.ingest(folder).problem
            blocking = _reviews(folder, blocking=True)
            if bool(problem) != bool(blocking):
                raise _WrongError(f"{len(blocking)} blocking reviews, and the run's problem is {problem!r}")
            if blocking and history.is_clear:
                outcome.needless_question = blocking[0]["question"]
            while blocking:
                _answer(history, folder, blocking[0], outcome)
                blocking = _reviews(folder, blocking=True)
        # Small doubts stop nothing, so they wait until the end.
        while (books := _books(folder)) != (history.total, 0):
            if not (reviews := _reviews(folder, blocking=True) or _reviews(folder, blocking=False)):
                raise _WrongError(f"spend {books[0]} for {history.total}; lines are off by {books[1]}")
            _answer(history, folder, reviews[0], outcome)
    except _WrongError as error:
        outcome.fault = f"{error} ({history.traits}; answered {outcome.answers})"
    return outcome


def _drop(exports, inbox, clear):
    for file in list(inbox.iterdir()) if clear else []:
        file.unlink()
    now = time.time()
    for place, files in enumerate(exports, 1):
        saved = now - 60 * (len(exports) - place)  # Files that arrive together were saved in turn.
        for name, text in files.items():
            (inbox / name).write_text(text)
            os.utime(inbox / name, (saved, saved))


def _reviews(folder, blocking):
    return projects.query(
        folder, "FROM meta.reviews WHERE is_blocking = ? ORDER BY file, review_id", blocking
    ).to_dicts()


def _books(folder):
    sums = "SELECT coalesce(sum(total), 0), coalesce(sum(abs(remainder)), 0) FROM core.orders WHERE is_spend"
    return projects.query(folder, sums).row(0)


def _answer(history, folder, review, outcome):
    truthful = history.choices.intersection(review["choices"])
    if len(truthful) != 1:
        raise _WrongError(f"no one truthful choice among {review['choices']}: {review['question']}")
    if len(outcome.answers) == MOST_ANSWERS:
        raise _WrongError("the questions do not end")
    [choice] = truthful
    outcome.answers.append(f"{review['kind']}: {choice}")
    projects.answer(folder, review["review_id"], choice)
