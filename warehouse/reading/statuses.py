"""What common statuses and document types mean, in the languages that exports come in."""

import re
import unicodedata

SPEND, CREDIT = "spend", "credit"
LIKELY_HEADERS = {
    "status": (
        "Status",
        "State",
        "Order Status",
        "PO Status",
        "Invoice Status",
        "Payment Status",
        "Transaction Status",
        "Statut",
        "Estado",
    ),
    "type": ("Type", "Transaction Type", "Document Type", "Invoice Type", "Belegart", "Typ", "Tipo"),
}
"""Where these fields are looked for when they are not mapped."""
NAMES_CREDITS = r"\b(?:credit ?(?:note|memo)s?|credits|refunds|gutschriften|avoirs|kreditnotaer|abonos)\b"
"""For the `plain` name of a sheet or file."""

# Only words that leave no doubt: an invoice that is "on hold" or "reversed" may well be owed, so those are asked about.
_WORDS = {
    "cancelled": """cancelled, canceled, cancel, order cancelled, deleted, annulled, withdrawn, storniert, geloscht,
        annulleret, slettet, makulerad, annule, annulee, anulado, anulada, cancelado, cancelada, annullato,
        estornado, geannuleerd""",
    "void": "void, voided, void check, void cheque, ungultig, ugyldig, nulo",
    "declined": """declined, denied, rejected, refused, failed, reverted, abgelehnt, fehlgeschlagen, afvist, refuse,
        refusee, rejete, rejetee, rechazado, rechazada, denegado, denegada, recusado, recusada, rifiutato,
        geweigerd""",
    "draft": """draft, rfq, rfq sent, request for quotation, quote, quotation, quotation sent, to approve,
        pending approval, awaiting approval, unapproved, entwurf, anfrage, angebot, kladde, udkast, brouillon, devis,
        demande de prix, borrador, rascunho, bozza""",
    "card hold": """authorization, authorisation, preauthorization, preauthorisation, pre authorization,
        pre authorisation, pre auth, preauth, auth, auth hold, authorization hold, authorisation hold,
        general authorization, card hold, temporary hold, hold, autorisierung, vorautorisierung, preautorisation,
        autorizacion, preautorizacion""",
    "balance": """balance, opening balance, closing balance, beginning balance, ending balance, starting balance,
        previous balance, new balance due, balance forward, balance b f, balance c f, balance brought forward,
        balance carried forward, saldo, anfangssaldo, endsaldo, saldovortrag, primosaldo, ultimosaldo, solde,
        solde initial, solde final, saldo inicial, saldo final, saldo anterior""",
    "card repayment": "card payment received, card repayment, payment received, autopay, bill payment received",
    CREDIT: """credit note, creditnote, credit memo, credit invoice, vendor credit, supplier credit, bill credit,
        purchase credit note, refund, return, gutschrift, kreditnota, kreditfaktura, avoir, note de credit,
        nota de credito, abono, factura rectificativa, nota di credito, creditnota""",
    SPEND: """paid, paid in full, unpaid, partially paid, part paid, open, closed, soft closed, finally closed,
        closed for receiving, closed for invoicing, complete, completed, done, posted, cleared, settled, booked,
        approved, authorised, authorized, accepted, confirmed, released, issued, sent, ordered, placed, shipped,
        delivered, received, partially received, fulfilled, invoiced, billed, fully billed, locked, pending, processed,
        processing, reconciled, due, overdue, awaiting payment, active, success, successful, succeeded, ok, final,
        purchase, purchase order, order, po, standard, invoice, bill, expense, charge, sale, debit, check, cheque,
        payment, card payment, fee, offen, bezahlt, gebucht, geliefert, freigegeben, abgeschlossen, genehmigt, rechnung,
        bestellung, betalt, bogfort, godkendt, leveret, sendt, faktura, paye, payee, valide, validee, livre, livree,
        facture, commande, achat, pagado, pagada, aprobado, aprobada, entregado, completado, factura, fattura, pedido,
        compra, pago, paga""",
}
_MEANINGS = {
    " ".join(word.split()): meaning for meaning, words in _WORDS.items() for word in words.split(",")
}


def plain(text: str) -> str:
    """Lower-case words, without accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ø", "o"))
    return " ".join(re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c))))


def meaning(value: str) -> str | None:
    """SPEND, CREDIT, or the reason why such a row is not spend. None for a value that is not a common one."""
    return _MEANINGS.get(plain(value))
