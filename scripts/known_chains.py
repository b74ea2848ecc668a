"""Writes the chains whose names few other firms begin with, from npm packages in the folder that it is given."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from math import log10
from pathlib import Path

import polars as pl
from spendtide.warehouse.loading.identity.known_chains import FILE
from spendtide.warehouse.loading.identity.parsing import parse
from spendtide.warehouse.loading.identity.towns import towns
from spendtide.warehouse.loading.identity.words import RAREST
from wordfreq import zipf_frequency

# By Faker's locale, the countries that speak its language.
COUNTRIES = {
    "en_US": {"au", "ca", "gb", "ie", "nz", "us", "za"},
    "da_DK": {"dk"},
    "de_DE": {"at", "ch", "de"},
    "es_ES": {"es", "mx"},
    "fr_FR": {"be", "ch", "fr"},
    "it_IT": {"it"},
    "nl_NL": {"be", "nl"},
    "no_NO": {"no"},
    "pt_BR": {"br", "pt"},
    "sv_SE": {"se"},
}
# Not banks, charities or car dealers: those that share a name are different firms.
MERCHANTS = re.compile(
    r"shop/(?!charity|motorcycle|outpost|truck).*|tourism/[hm]otel"
    r"|amenity/(bar|cafe|car_rental|car_wash|cinema|fast_food|fuel|parking|pharmacy|post_office|pub|restaurant)"
)
# The index counts the outlets of chains with fifty or more.
FEW_OUTLETS = 25
# A name's outlets as a power of ten, less its commonness on the Zipf scale. Initials, a word of
# the country's language and a person's name must do better.
LEAST_ODDS, ORDINARY, PERSONAL = -1.5, 1.25, 2.0
# On the Zipf scale: a word that adds nothing to a name, one that may begin any, and initials by their length.
ANY_WORD, ANY_BEGINNING, INITIALS = 8.0, 6.0, {2: 4.0, 3: 3.0}


def key_of(name: str) -> str:
    return parse(name).words.replace(" ", "")


def chains(package: Path) -> Iterator[tuple[str, int, set[str]]]:
    """Each name, with the chain's outlets and countries."""
    index = json.loads((package / "dist/json/nsi.json").read_bytes())["nsi"]
    outlets = json.loads((package / "dist/json/filtered/brands_keep.json").read_bytes())["keep"]
    makes = {dealer["tags"].get("brand") for dealer in index["brands/shop/car"]["items"]}
    for path, group in index.items():
        for chain in group["items"] if MERCHANTS.fullmatch(kind := path.removeprefix("brands/")) else ():
            tags, where = chain["tags"], countries(chain["locationSet"]["include"])
            for name in {*map(tags.get, ("brand", "name", "alt_name", "short_name"))} - {None, *makes}:
                yield name, outlets.get(f"{kind}|{tags.get('name')}", FEW_OUTLETS), where


def countries(places: list[object]) -> set[str]:
    """`001` is the world, `fx` mainland France, and `us-tx.geojson` a part of a country."""
    codes = {str(place).partition("-")[0].replace("fx", "fr") for place in places}
    every = set().union(*COUNTRIES.values())
    return every if "001" in codes else every & codes


def people(locale: str) -> set[str]:
    """Common first and last names, also as possessives."""
    names = import_module(f"faker.providers.person.{locale}").Provider
    return {key_of(name) + ending for name in (*names.first_names, *names.last_names) for ending in ("", "s")}


def zipf_of(word: str, language: str) -> float:
    """`harveys` is as common as the Harvey whose shop it may be."""
    return max(RAREST, zipf_frequency(word, language), zipf_frequency(word.removesuffix("s"), language))


def commonness(name: str, language: str, personal: set[str]) -> float:
    words, key = parse(name).words.split(), key_of(name)
    each = [max(zipf_of(word, language), zipf_of(word, "en")) for word in words]
    zipf = max(ANY_WORD - sum(ANY_WORD - one for one in each), INITIALS.get(len(key), 0))
    is_foreign_word = each[0] > zipf_of(words[0], "en") + ORDINARY and not words[1:]
    is_ordinary = is_foreign_word or len(key) in INITIALS or each[0] > ANY_BEGINNING
    return zipf + (PERSONAL if key in personal else ORDINARY * is_ordinary)


def main(packages: Path) -> None:
    anyones, found = {*(packages / "word-list/words.txt").read_text().split(), *towns()}, defaultdict(set)
    personal = {locale: people(locale) | people("en_US") for locale in COUNTRIES}
    for name, outlets, where in chains(packages / "name-suggestion-index"):
        if re.fullmatch(r"(?=.*[a-z])[a-z\d]{2,}", key := key_of(name)) and key not in anyones:
            for locale, spoken_in in COUNTRIES.items():
                if log10(outlets) - commonness(name, locale[:2], personal[locale]) >= LEAST_ODDS:
                    found[key] |= where & spoken_in
    rows = [(key, " ".join(sorted(where))) for key, where in sorted(found.items()) if where]
    pl.DataFrame(rows, ["key", "countries"], orient="row").write_csv(FILE)


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "node_modules")
