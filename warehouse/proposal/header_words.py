"""A header as a set of English words, whatever its language, abbreviations and spacing."""

import re
from functools import lru_cache

from ..reading.statuses import plain

# A meaning, then its spellings. `a+b` stands for two words, and `-` for none.
_LEXICON = """
-: of the and in de del la el le les du des d l da do der di en a is s header signed
amount: amt amnt amounts importe monto montant mnt mt betrag belob belopp bedrag importo sum summe suma umsatz
value: val valor valeur wert
total: tot totalt totale totaal gesamt ttl
subtotal: subtot
cost: costs coste costo cout kosten spend spent expenditure gasto depense
net: netto neto nett untaxed pretax imponible imponibile liquido
excl+tax: ht
gross: brutto bruto brut ttc
tax: vat iva tva mwst ust moms gst taxes taxe impuesto impuestos steuer btw
excl: ex exc excluding exclusive before without sin hors ohne ekskl exkl pre
incl: inc including inclusive con inkl with
billed: billing settled settlement charged facturado converted home local reporting functional lc base haus
billed: lcy accounted
original: orig foreign source fx fremd originale extranjera etrangere entered fcy
date: dt dat fecha datum dato data day
order: orders ordered po pedido orden commande cde bestell bestellung auftrag ordre ordine
purchase: purchasing purch purchased compra compras achat achats einkauf kob buying
invoice: inv bill factura facture rechnung faktura fattura factuur
document: doc documento beleg piece voucher bilag
transaction: trans trx txn tran transactions transaccion operacion operation movimiento entry vorgang
payment: check cheque paid pay pmt pago paiement reglement zahlung betaling
posting: pstng post posted buchung accounting comptable contable
approved: approval confirmation confirmed created creation issue issued placed raised
no: number num nr nbr numero nummer n id ref reference referencia
code: codigo cod cd kode
name: nombre nom navn nome naam
supplier: vendor vend supp suppl merchant payee seller creditor proveedor fournisseur frs lieferant lieferanten
supplier: leverandor leverantor kreditor fornecedor fornitore leverancier comercio commercant handler beneficiario
supplier: beneficiaire beneficiary counterparty empfanger contractor provider acreedor establecimiento kreditoren
buyer: purchaser requester requestor requisitioner cardholder comprador acheteur demandeur solicitante titular
buyer: titulaire employee empleado user usuario
company: org organisation organization entity empresa societe sociedad entreprise entite entidad
department: dept departamento departement abteilung afdeling division
line: lines linea ligne position pos linje zeile extended ext distribution split allocated
item: article articulo artikel product producto produit material vare sku asin part
description: desc descr descripcion libelle designation concepto text memo purpose title details narrative
description: beschreibung bezeichnung tekst objet particulars detalle
category: cat categoria categorie kategorie kategori familia famille commodity
quantity: qty qte quantite cantidad cant menge antal anzahl
unit: units unidad unite unitario unitaire einheit enhed each einzel
price: precio prix preis pris preco
unit+price: ppu pu
currency: curr cur ccy crcy moneda divisa devise monnaie wahrung waehrung valuta
status: state estado etat statut situacion situacao stato stage estatus
type: tipo typ art kind nature
debit: dr debits debe soll debet cargo cargos charge charges withdrawal withdrawals debito
credit: cr credits haber haben kredit abono abonos deposit deposits credito refunds
discount: rebate disc descuento dto remise rabatt rabat desconto
percent: pct perc prozent porcentaje
cents: cent pence centimes centimos centavos ore minor
amendment: change chg amend avenant modificacion anderung
reversed: reversal returned refund return returns retouren refunded declined rejected draft duplicate superseded
reversed: held hold
revision: rev ver version revisao
contract: contrato contrat vertrag kontrakt agreement rahmenvertrag
account: acct gl cuenta compte konto sachkonto
project: proyecto projet projekt
centre: center centro ctr stelle
location: site store branch standort ubicacion
cancelled: canceled cancel cancellation void voided deleted deletion anulado anulada cancelado cancelada annule
cancelled: annulee storniert storno annulleret loschkennzeichen loekz
indicator: ind flag sign sens signo kennzeichen kz indicador
"""
_MEANINGS = {
    spelling: [word for word in meaning.split("+") if word != "-"]
    for meaning, spellings in (line.split(":") for line in _LEXICON.strip().splitlines())
    for spelling in (*spellings.split(), *re.findall(r"^\w+$", meaning))
}
_PHRASES = {
    r"g/l\b": "gl",
    "sub[ -]total": "subtotal",
    "accounting currency": "local currency",
    "(?<=amount )in currency|(?<=total )in currency": "original",
    "buy-from": "",
}
_SHORTEST_PART = 3


@lru_cache(maxsize=1 << 14)
def words(header: str) -> frozenset[str]:
    """`Amt.` and `IMPORTE` are both {amount}. A word that is not known stays as it is."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    spaced = re.sub(r"#|\b[Nn][º°]", " no ", spaced).replace("%", " percent ")
    for phrase, word in _PHRASES.items():
        spaced = re.sub(rf"(?i)\b{phrase}", word, spaced)
    return frozenset(meaning for word in plain(spaced).split() for meaning in _split(word) or _alone(word))


def flags_reversals(header: str) -> bool:
    """`Reversed` or `Reversal Flag`."""
    return words(header) - {"indicator"} == {"reversed"} and "revers" in header.casefold()


def _alone(word: str) -> list[str]:
    return _MEANINGS.get(word, [word])


def _split(word: str) -> list[str]:
    """The meanings of a compound such as FECHAPEDIDO or Rechnungsbetrag, if all its parts are known."""
    if word in _MEANINGS or len(word) > 40:
        return _MEANINGS.get(word, [])
    for cut in range(len(word) - 2, _SHORTEST_PART - 1, -1):
        head, tail = word[:cut], word[cut:]
        if head in _MEANINGS and (rest := _split(tail) or _split(tail.removeprefix("s"))):
            return _MEANINGS[head] + rest
    return []
