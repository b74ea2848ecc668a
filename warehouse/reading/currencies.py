"""What the codes and symbols in cells and headers can mean."""

import re

_CODES = """
AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BYR BZD CAD
CDF CHF CLF CLP CNH CNY COP CRC CUC CUP CVE CYP CZK DEM DJF DKK DOP DZD EEK EGP ERN ESP ETB EUR FIM FJD FKP
FRF GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR IEP ILS INR IQD IRR ISK ITL JMD JOD JPY KES KGS
KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LTL LVL LYD MAD MDL MGA MKD MMK MNT MOP MRO MRU MTL MUR MVR
MWK MXN MYR MZN NAD NGN NIO NLG NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR
SDG SEK SGD SHP SIT SKK SLE SLL SOS SRD SSP STD STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX
USD UYU UZS VED VEF VES VND VUV WST XAF XCD XCG XDR XOF XPF YER ZAR ZMK ZMW ZWG ZWL
"""
_SYMBOLS = {
    "£": "GBP", "€": "EUR", "EURO": "EUR", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₪": "ILS",
    "₴": "UAH", "฿": "THB", "ZŁ": "PLN", "KČ": "CZK", "FT": "HUF", "FR": "CHF", "R": "ZAR", "RMB": "CNY",
    "DKR": "DKK", "R$": "BRL", "US$": "USD", "A$": "AUD", "AU$": "AUD", "C$": "CAD", "CA$": "CAD",
    "NZ$": "NZD", "HK$": "HKD", "S$": "SGD", "¥": "JPY CNY", "KR": "DKK NOK SEK ISK",
    "RS": "INR PKR LKR NPR", "$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP BRL UYU",
}  # fmt: skip

MEANINGS = {mark: tuple(codes.split()) for mark, codes in _SYMBOLS.items()}
"""The currencies that a mark can stand for, by the mark in capitals and without full stops."""
MEANINGS |= {code: (code,) for code in _CODES.split()}

_ALSO_WORDS = {"ALL", "BOB", "COP", "CUP", "FR", "FT", "GEL", "MAD", "MOP", "PEN", "R", "SVC", "TOP", "TRY"}
_MARK = re.compile(r"(?<![A-Z])[A-Z]{0,2}\$|[^\W\d_]+|\S")


def marks_in(header: str) -> list[str]:
    """The currency marks in a header such as `Amount (£)`, `total_eur` or `AmountUSD`."""
    words = _MARK.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).upper())
    return [
        word
        for word in words
        if word in MEANINGS and (word not in _ALSO_WORDS or (len(word) == 3 and f"({word})" in header))
    ]
