"""Made-up Danish names, as many as are needed and no two alike."""

from itertools import count, islice, product

import numpy as np

_BEGINNINGS = (
    "Birke Bøge Ege Elme Enge Falke Fjord Gran Hav Hede Hjorte Hvide Høj Klit Kilde Lærke Linde Lyng Mose "
    "Mølle Nørre Pile Ravne Rønne Skov Sol Strand Svane Sønder Tjørne Ugle Vester Vibe Øster"
)
_SUPPLIER_ENDINGS = "bjerg borg dal gaard holm holt kær lund mark toft vang vig"
_COMPANY_ENDINGS = "bro by havn høj købing lev næs rød sted strup sund"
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
    stems = _stems(_SUPPLIER_ENDINGS, len(trades), rng)
    forms = rng.choice(LEGAL_FORMS, len(trades))
    return [f"{stem} {trade} {form}" for stem, trade, form in zip(stems, trades, forms, strict=True)]


def company_names(size: int, rng: np.random.Generator) -> list[str]:
    stems = _stems(_COMPANY_ENDINGS, size, rng)
    return [f"{stem} {COMPANY_KINDS[place % len(COMPANY_KINDS)]}" for place, stem in enumerate(stems)]


def _stems(endings: str, size: int, rng: np.random.Generator) -> list[str]:
    """Compound place names; once those run out, with a district, and then a number too."""
    places = rng.permutation(["".join(parts) for parts in product(_BEGINNINGS.split(), endings.split())])
    stems = (
        " ".join(filter(None, (place, district, str(series) if series > 1 else "")))
        for series in count(1)
        for district in ("", *_DISTRICTS.split())
        for place in places
    )
    return list(islice(stems, size))
