"""What words say about a name: how common they are, and which say nothing of who it is."""

import re
from functools import cache

from cleanco import termdata

_LANGUAGES = ("en", "de", "fr", "es", "pt", "it", "nl", "da", "sv")
RAREST = 2.5
"""The commonness of a word that no list has."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PROCESSORS = _set("""
    paypal pp sq squ square iz izettle zettle ztl sumup sp wp wpy eb tst stripe klarna mollie adyen pmnt
    vipps mobilepay mob payu mercadopago mercpago pagseguro pag clover cko nyx sagepay worldpay gocardless nochex""")
"""Those who take a payment for a merchant, and put their own name before the merchant's."""
STARRED_PROCESSORS = _set("mp pg ec ifd ebn dl")
"""These are also firms' initials, unless a star follows."""

FILLERS = _set("the and of for und et y og")
OUTLETS = _set("""
    store stores shop shops retail online web website internet direct marketplace mktplace mktp mkt payment payments
    pmts pymts bill billing services service svcs superstore supercenter supercentre supermarket supermarkets
    whse wholesale express fuel petrol gas oil filiale fil markt tankstelle magasin tienda loja lj butik
    group holdings international intl
    global europe eu uk gb us usa ca canada au aus aust australia nz de deutschland fr france es
    espana it nl dk se no""")
"""After a firm's name, these tell its shops, sites and countries apart, and not it from another firm."""

KINDS = _set("""
    supplier vendor merchant payee seller shop store company firm business customer client account unit station
    school district local branch lodge ward team troop fund trust lieferant leverandor fournisseur proveedor""")
"""Where a name ends in one of these and a number, the number says which one it is."""

_MORE_FORMS = "proprietary incorporated corporation company limited pl pt ptyltd amba"
LEGAL_FORMS = _set(_MORE_FORMS) | {
    joined
    for terms in termdata.terms_by_type.values()
    for term in terms
    if " " not in (joined := re.sub(r"[./]", "", term)) and joined.isalpha() and len(joined) > 1
}


@cache
def _frequencies() -> dict[str, float]:
    from wordfreq import get_frequency_list  # Takes a moment, and many projects have no name that needs it.

    zipf: dict[str, float] = {}
    for language in _LANGUAGES:
        for centibels, words in enumerate(get_frequency_list(language, "small")):
            value = 9 - centibels / 100
            zipf.update({word: value for word in words if zipf.get(word, 0) < value})
    return zipf


def commonness(word: str) -> float:
    """On the Zipf scale, in the language that uses it most: 3 is once in a million words, 6 once in a thousand."""
    return _frequencies().get(word, RAREST)
