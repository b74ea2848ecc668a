"""The headers that people give each field, the most telling first."""

import re
import unicodedata
from functools import lru_cache

from ..reading.currencies import ALSO_WORDS, MEANINGS

# Codes that are also words, as in ALL or TOP, count only in brackets.
_CODES = "|".join(mark for mark, codes in MEANINGS.items() if codes == (mark,) and mark not in ALSO_WORDS)
_MARK = rf"[(\[]\s*([^()\[\]]{{1,4}}?)\s*[)\]]|([£€₹]|[A-Z]{{0,2}}\$)|(?i:[\s_]({_CODES})$)"


def currency_mark(header: str) -> str | None:
    """The code or symbol in a header such as `Amount (£)`."""
    marks = (found[found.lastindex or 0].upper().strip(".") for found in re.finditer(_MARK, header))
    return next((mark for mark in marks if mark in MEANINGS), None)


def without_currency(header: str) -> str:
    return re.sub(_MARK, "", header) if currency_mark(header) else header


@lru_cache(maxsize=1 << 14)
def term(header: str) -> str:
    """A header without its currency, case, accents, spacing and punctuation."""
    bare = without_currency(header)
    plain = unicodedata.normalize("NFKD", bare.casefold().replace("ø", "o").replace("#", "no"))
    return re.sub(r"(number|nummer|num|nr)$", "no", re.sub(r"[^a-z0-9]", "", plain))


def _terms(headers: str) -> tuple[str, ...]:
    return tuple(map(term, headers.split()))


ORDER_IDS = _terms("""order_id order_no purchase_order_id purchase_order_no po_no po_id purchase_order
    ordrenummer ordre_id bestellnummer auftragsnummer numero_pedido numero_do_pedido ebeln""")
INVOICE_IDS = _terms("invoice_id invoice_no fakturanummer rechnungsnummer nota_fiscal")
ROW_IDS = _terms("pkid id")
ORDER_DATES = _terms("""order_date purchase_rate_date purchase_date po_date date_ordered ordered ordredato
    bestillingsdato bestelldatum data_pedido data_do_pedido data_compra data_da_compra compra created_time
    created_at created created_date bedat""")
PLAIN_DATES = _terms("date dato datum data fecha")

KNOWN = {
    "order_id": (*ORDER_IDS, *INVOICE_IDS, *ROW_IDS),
    "order_date": (
        *ORDER_DATES,
        *_terms("transaction_date trans_date"),
        *PLAIN_DATES,
        *_terms("""payment_date date_paid paid_date invoice_date fakturadato rechnungsdatum accounting_date
            posting_date buchungsdatum buchungstag belegdatum"""),
    ),
    "total": _terms("""subtotal order_total order_value order_amount po_total invoice_total invoice_amount
        invoice_value total_due grand_total ordretotal bestellwert rechnungsbetrag"""),
    "amount": _terms("""line_total line_amount line_value line_item_value extended_price net_amount amount_net
        net_value net amount_excl_vat amount_ex_vat nettobelob nettobetrag netto netwr net_order_value
        bestellnettowert billing_amount billing_gross_amt amount amt amount_paid payment_amount
        transaction_amount belob betrag preco_total valor_total valor total_amount total_price total_cost total
        value spend cost i_alt gesamtpreis summe gross_amount gross amount_incl_vat bruttobetrag brutto
        original_gross_amt original_amount"""),
    "currency": _terms(
        "billing_cur_code billing_currency currency currency_code ccy valuta wahrung moeda waers"
    ),
    "status": _terms("order_status status"),
    "type": _terms("document_type transaction_type belegart type"),
    "buyer_id": _terms("buyer_id updated_user_id user_id employee_id customer_id customer_no card_no"),
    "buyer_name": _terms("""buyer_name buyer ordered_by requester requisitioner purchaser cardholder employee
        user indkober bestiller einkaufer besteller comprador"""),
    "company_id": _terms("buying_org_id company_id company_code organisation_id cnpj_instituicao"),
    "company_name": _terms("""buying_org_name company_name company organisation organization business_unit
        directorate directorates expense_area expenses_area cost_centre cost_center department entity customer
        customer_name virksomhed afdeling firma abteilung kostenstelle nome_instituicao empresa
        origen"""),
    "supplier_id": _terms("""supplier_id vendor_id supplier_no vendor_no supplier_code vendor_code
        sender_cvr_number leverandornummer lieferantennummer lifnr"""),
    "supplier_name": _terms("""supplier_name vendor_name merchant_name supplier vendor merchant payee
        beneficiary creditor seller leverandor kreditor lieferant fornecedor name1"""),
    "supplier_registration": _terms("""supplier_vat_no supplier_registration vat_registration_no vat_no cvr
        cvr_no dunsnr ust_idnr cnpj_fornecedor"""),
    "item_number": _terms("""supplier_item_number item_no item_id item_code product_id product_code product_no
        stock_code sku part_no varenummer artikelnummer codigo_produto codigo_br material matnr"""),
    "description": _terms("""supplier_item_desc item_description product_description description item_name
        product_name item product expense_description transaction_description narrative beskrivelse varetekst
        vare beschreibung bezeichnung artikel descricao descricao_catmat produto kurztext txz01"""),
    "category_id": _terms("category_id category_code product_subcategory_id product_category_id unspsc"),
    "category_name": _terms("""category_name category product_category product_group expense_type
        expenses_type trans_cac_desc_1 kategori varegruppe kategorie warengruppe categoria"""),
    "quantity": _terms("""quantity qty order_qty quantity_ordered line_item_quantity antal menge anzahl
        quantidade qtd qtd_itens_comprados"""),
    "unit": _terms("unit uom unit_of_measure enhed einheit unidade unidade_fornecimento meins"),
    "unit_price": _terms("""unit_price unit_cost price price_each pack_price enhedspris stykpris pris
        einzelpreis preis preco_unitario valor_unitario netpr unit_amount"""),
    "contract": _terms("contract_no contract_id contract"),
}
NAMES = _terms("name full_name navn nome userid")

LIKE_DATE = r"date|dato|datum|fecha"
NOT_ORDER_DATE = (
    r"due|modified|updated|scheduled|expected|ship|start|end|vencim|echeance|fallig|forfal|verval"
    r"|^(?:report|run|print|export|extract)|^(?:fiscal|financial)?year$"
)
LIKE_MONEY = (
    r"amount|amt|total|value|gross|^net|^vat$|^tax$|freight|^moms|^mwst|belob|betrag|valor|importe|montant"
)
LIKE_INVOICE = f"^({'|'.join(INVOICE_IDS)})$"
LIKE_DOCUMENT = (
    r"(trans|voucher|check|cheque|batch|payment|invoice|order|doc|^po|asn).*(no|id|ref|reference)$"
)

MASTERS = {
    "categories": ("category_id", "category_name", r"[ck]ategor"),
    "suppliers": ("supplier_id", "supplier_name", r"supplier|vendor|leverand|lieferant|fornecedor"),
    "companies": ("company_id", "company_name", r"compan|organi[sz]ation|virksomhed|firm|empresa"),
    "buyers": ("buyer_id", "buyer_name", r"buyer|user|employee|bruger|benutzer|usuario"),
    "items": ("item_number", "description", r"item|produ[ck]?t|vare|artikel"),
}
"""By role: the key, the field that names it, and what such a file tends to be called."""
