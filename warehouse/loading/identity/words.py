"""What words say about a name: how common they are, and which say nothing of who it is."""

import gzip
import re
from functools import cache
from importlib.metadata import distribution
from itertools import chain
from pathlib import Path

import msgpack
import polars as pl
from cleanco import termdata

_LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl", "da", "sv")
RAREST = 2.5
"""The commonness of a word that no list has."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PROCESSORS = _set("""
    paypal pp sq squ square iz izettle zettle ztl sumup sp wp wpy eb tst stripe klarna mollie adyen pmnt
    vipps mobilepay mob payu mercadopago mercpago pagseguro pag clover cko nyx sagepay worldpay gocardless nochex
    paddle venmo payfast paystack razorpay picpay ebanx payone mangopay payplug ezidebit bambora""")
"""Those who take a payment for a merchant, and put their own name before the merchant's."""
STARRED_PROCESSORS = _set("mp pg ec ifd ebn dl toast wave in int py fs fsp act cke")
"""These are also firms' initials or names, unless a star follows."""

FILLERS = _set("the and of for und et y og")
OUTLETS = _set("""
    store stores shop shops retail online web website internet direct marketplace mktplace mktpl mktp mkt payment
    payments pmt pmts pymt pymts bill billing services service svcs digital prime
    member membership subscription
    superstore supercenter supercentre supermarket supermarkets
    whse wholesale express fuel petrol gas oil filiale fil markt tankstelle magasin tienda loja lj butik
    group holdings international intl
    global europe eu uk gb us usa ca canada au aus aust australia nz de deutschland fr france es
    espana it nl dk se no""")
"""After a firm's name, these tell its shops, sites and countries apart, and not it from another firm."""
CARD_OUTLETS = _set("mark reta retai business")
"""So do these on a card statement, where a terminal cuts words short to make room for a reference."""

REGION = r"[a-z]{2}(?:ca|us)?|(?:nsw|vic|qld|tas)(?:au)?|aus|can|usa|bra"
"""A state's or a country's code, or both run together."""

TRADES = _set("""
    inn inns hotel hotels suites motel supply supplies hardware lumber lighting tire tires tyres pharmacy pizza
    coffee cafe bakery nurseries rentals cinema cinemas parking""")
"""What follows one of these in a name is a branch. Two other words may as well name a town."""

KINDS = _set("""
    supplier vendor merchant payee seller shop store company firm business customer client account unit station
    school district local branch lodge ward team troop fund trust lieferant leverandor fournisseur proveedor""")
"""Where a name ends in one of these and a number, the number says which one it is."""
VENUES = _set("room suite studio gallery club bar cafe restaurant hotel salon garage taxi")
"""So it does where one of these is the first word: `Studio 360`."""

_MORE_FORMS = "proprietary incorporated corporation company limited pl pt ptyltd amba"
LEGAL_FORMS = _set(_MORE_FORMS) | {
    joined
    for terms in termdata.terms_by_type.values()
    for term in terms
    if " " not in (joined := re.sub(r"[./]", "", term)) and joined.isalpha() and len(joined) > 1
}


@cache
def _frequencies(language: str) -> pl.DataFrame:
    """From wordfreq's file, since importing it takes longer than linking the names of most projects."""
    file = Path(str(distribution("wordfreq").locate_file(f"wordfreq/data/small_{language}.msgpack.gz")))
    _header, *bands = msgpack.unpackb(gzip.decompress(file.read_bytes()), raw=True)
    centibels = pl.DataFrame({"size": list(map(len, bands))}).with_row_index()
    zipf = centibels.select((9 - pl.col("index") / 100).repeat_by("size").explode().drop_nulls()).to_series()
    return pl.DataFrame(
        {"word": pl.Series(list(chain(*bands)), dtype=pl.Binary).cast(pl.String), "zipf": zipf}
    )


def commonness(words: pl.Series) -> pl.Series:
    """On the Zipf scale, in the language that uses it most: 3 is once in a million words, 6 once in a thousand."""
    listed = pl.concat(map(_frequencies, _LANGUAGES)).filter(pl.col("word").is_in(words.implode()))
    return words.replace_strict(*listed.group_by("word").max(), default=RAREST, return_dtype=pl.Float64)
