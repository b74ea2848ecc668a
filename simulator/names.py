"""Made-up Danish names, as many as are needed and no two alike."""

from collections.abc import Iterator
from itertools import count, islice, product

import numpy as np

_BEGINNINGS = (
    "Birke Bøge Ege Elme Enge Falke Fjord Gran Hav Hede Hjorte Hvide Høj Klit Kilde Lærke Linde Lyng Mose "
    "Mølle Nørre Pile Ravne Rønne Skov Sol Strand Svane Sønder Tjørne Ugle Vester Vibe Øster"
)
_SUPPLIER_ENDINGS = "bjerg borg dal gaard holm holt kær lund mark toft vang vig"
_COMPANY_ENDINGS = "bro by havn høj købing lev næs rød sted strup sund"
_CAST_ENDINGS = "ager bakke have hus lyst minde ris skel"
_DISTRICTS = "Nord Syd Øst Vest Midt Fyn Sjælland Jylland Lolland Bornholm Himmerland Djursland"

COMPANY_KINDS = (
    "Kommune",
    "Hospital",
    "Forsyning A/S",
    "Gymnasium",
    "Maskinfabrik A/S",
    "Boligselskab",
    "Plejecenter",
    "Transport ApS",
    "Erhvervsskole",
    "Mejeri A/S",
)
LEGAL_FORMS = ("A/S", "ApS")
ROLES = (
    "Purchaser",
    "Secretary",
    "Office manager",
    "Caretaker",
    "Technician",
    "Team leader",
    "Storekeeper",
    "Coordinator",
)


def supplier_names(trades: list[str], rng: np.random.Generator) -> list[str]:
    stems = list(islice(_stems(_SUPPLIER_ENDINGS, rng), len(trades)))
    forms = rng.choice(LEGAL_FORMS, len(trades))
    return [f"{stem} {trade} {form}" for stem, trade, form in zip(stems, trades, forms, strict=True)]


def company_names(size: int, rng: np.random.Generator) -> list[str]:
    stems = islice(_stems(_COMPANY_ENDINGS, rng), size)
    return [f"{stem} {COMPANY_KINDS[place % len(COMPANY_KINDS)]}" for place, stem in enumerate(stems)]


def scenario_stems(rng: np.random.Generator) -> Iterator[str]:
    """Name stems for the entities that scenarios add, distinct from those of the background trade."""
    return _stems(_CAST_ENDINGS, rng)


def _stems(endings: str, rng: np.random.Generator) -> Iterator[str]:
    """Compound place names; once those run out, with a district, and then a number too."""
    places = rng.permutation(["".join(parts) for parts in product(_BEGINNINGS.split(), endings.split())])
    return (
        " ".join(filter(None, (place, district, str(series) if series > 1 else "")))
        for series in count(1)
        for district in ("", *_DISTRICTS.split())
        for place in places
    )
