"""Lines that are charges and not goods: freight, postage, fees and manual adjustments."""

import polars as pl

# "Carriage", "post" and "manual" also name goods, so a word counts only with nothing but qualifiers around it.
_CHARGE = (
    "freight|postage|carriage|shipping|delivery|transport|courier|handling|packing|packaging|p p|s h"
    "|manual|adjustments?|discounts?|rebates?|rounding|commission|samples|vat|bad debt"
    "|fragt|porto|levering|forsendelse|rabatt?|fracht|versand"
    "|tax|gst|moms|mwst|iva|tva|livraison|portes|env[ií]o|transporte|frete|descuento|remise"
)
_QUALIFIER = (
    r"\d+|and|og|und|of|for|to|in|out|incl|costs?|next|same|day|express|standard|special|extra|additional"
    "|overnight|air|sea|road|inbound|outbound|international|domestic|pallet|parcel|zone|kg|order|price"
    "|insurance|online|dotcom|adjust|sales|trade|volume|uk|eu|mainland|de|gastos|frais"
    "|saturday|weekend|ground|ups|dhl|fedex|difference|minimum|small|customer|cash|settlement"
)
_ONLY_A_CHARGE = rf"^(?:(?:{_QUALIFIER}) )*(?:{_CHARGE})(?: (?:{_CHARGE}|{_QUALIFIER}))*$"
# Not "Laptop discount", which is about one of the order's lines.
_TERMS = (
    "less|contract|framework|quantity|bulk|promo|promotional|early|prompt|payment|loyalty|member|education"
)
_A_DISCOUNT = rf"^(?:(?:{_QUALIFIER}|{_TERMS}) )+discounts?(?: \d+)*$"
_ENDS_AS_A_CHARGE = r"\b(?:fees?|charges|surcharges?|commission|freight|postage|\w*gebyr)(?: \d+)*$"
_NAMES_A_CHARGE = (
    r"^(?:freight|postage|carriage|shipping|delivery|fragt|levering|fracht|versand) (?:to|from|til|nach) "
    r"|\b(?:freight|postage|carriage|shipping|delivery|transport|handling|packing|service|bank|order|fuel)"
    r" (?:charges?|costs?|fees?|surcharges?)\b"
    r"|\b(?:fragt|leverings|forsendelses)(?:omkostning|tillæg)|\b(?:fracht|versand)kosten|^frais d[e ]"
    r"|^(?:\w+ )?(?:levy|deposit)$"
)


def is_charge(description: pl.Expr) -> pl.Expr:
    """True for "Next day carriage" or "Bank charges"; false for "Carriage clock" or no description."""
    words = description.str.to_lowercase().str.replace_all(r"[^\p{L}\d]+", " ").str.strip_chars()
    return words.str.contains(
        f"{_ONLY_A_CHARGE}|{_A_DISCOUNT}|{_ENDS_AS_A_CHARGE}|{_NAMES_A_CHARGE}"
    ).fill_null(False)
