"""A made-up file of each kind that finance systems export: mapped by `init`, and read with no edit."""

import re
import uuid
from decimal import Decimal

import duckdb
import polars as pl
import pytest
from spendtide.schemas.errors import SpendtideError
from spendtide.schemas.project import Project
from spendtide.warehouse.proposal.propose import make_project
from spendtide.warehouse.reading.export import read_export
from support.projects import add_setting, answer, ingest, query
from support.sheets import xlsx, zipped

# The text, then the spend and the number of suppliers. `¶` ends a line.
KINDS = {
    "payment repeated on its lines": (
        "Seller;PO #;Ordered;Paid Amt;Product;Qty;Unit Price¶Oak;7;2024-01-15;50.00;Pen;2;10.00¶"
        "Oak;7;2024-01-15;50.00;Ink;1;30.00¶Oak;7;2024-01-15;5.00;Pad;1;5.00¶Ash;8;2024-01-16;9.00;Tape;3;3.00",
        64, 2,
    ),
    "cents": ("montant_centimes;fournisseur;date_achat¶1250;Oak;2024-01-15¶99;Ash;2024-01-16", "13.49", 2),
    "minor units": ("created,merchant,amount_minor_units¶2024-01-15,Oak,1250¶2024-01-16,Ash,50", 13, 2),
    "backslash quotes": (
        '"Payee";"Memo";"Amt.";"Txn Date"¶"Oak";"Pipe 2\\"; long";"10.00";"2024-01-15"¶"Ash";"Tap";"5.00";"2024-01-16"',
        15, 2,
    ),
    "balances": (
        "Fecha;Importe;Beneficiario¶01/03/2024;900,00;Saldo inicial¶14/03/2024;10,00;Oak¶15/03/2024;5,50;Ash¶"
        "31/03/2024;915,50;Saldo final",
        "15.5", 2,
    ),
    "cancelled column": (
        "Anulado;Nº Pedido;Fecha Pedido;Proveedor;Importe¶No;1;2024-01-15;Oak;10¶Sí;2;2024-01-15;Elm;70¶"
        "No;3;2024-01-16;Ash;5",
        15, 2,
    ),
    "void date": (
        "Check Date,Payee,Check Amt,Void Date¶2024-01-15,Oak,10,¶2024-01-15,Elm,70,2024-02-01¶2024-01-16,Ash,5,",
        15, 2,
    ),
    "card repayment": (
        "Amount\tPayee\tPosted Date¶10.00\tOak\t2024-01-15¶-700.00\tAUTOPAY PAYMENT - THANK YOU\t2024-01-16¶"
        "5.00\tAsh\t2024-01-17¶-1.00\tAsh\t2024-01-18¶3.00\tOak\t2024-01-19",
        17, 2,
    ),
    "unsigned credit notes": (
        "Type de pièce;Fournisseur;Date facture;Montant HT;Montant TTC¶Facture;Oak;15/01/2024;100,00;120,00¶"
        "Avoir;Oak;16/01/2024;10,00;12,00¶Facture;Ash;17/01/2024;5,00;6,00",
        95, 2,
    ),
    "unsigned refunds": (
        "Date,Merchant,Kind,Value¶2024-01-15,Oak,Purchase,100¶2024-01-16,Oak,Refund,10¶2024-01-17,Ash,Purchase,5",
        95, 2,
    ),
    "debit and credit, zero": (
        "Haber;Debe;Proveedor;Fecha¶0,00;100,00;Oak;15/01/2024¶10,00;0,00;Oak;16/01/2024¶0,00;5,00;Ash;17/01/2024",
        95, 2,
    ),
    "debit and credit, blank": (
        "Date|Counterparty|Paid in|Paid out|Balance¶2024-01-15|Oak||100.00|900.00¶2024-01-16|Oak|10.00||910.00¶"
        "2024-01-17|Ash||5.00|905.00",
        95, 2,
    ),
    "a supplier's account": (
        "Date,Vendor,Dr,Cr¶2024-01-15,Oak,,100¶2024-01-16,Oak,10,¶2024-01-17,Ash,,5", 95, 2,
    ),
    "signed credit column": (
        "Date,Vendor,Debit,Credit¶2024-01-15,Oak,100,¶2024-01-16,Oak,,-10¶2024-01-17,Ash,5,", 95, 2,
    ),
    "debit or credit indicator": (
        "Dr/Cr,Amount in LC,Vendor Name,Pstng Date¶DR,100,Oak,2024-01-15¶CR,10,Oak,2024-01-16¶DR,5,Ash,2024-01-17",
        95, 2,
    ),
    "declined": (
        "Resultado;Comercio;Importe;Fecha operación¶Aprobada;Oak;10;2024-01-15¶Rechazada;Elm;70;2024-01-15¶"
        "Aprobada;Ash;5;2024-01-16",
        15, 2,
    ),
    "drafts": (
        "État;Réf. commande;Date commande;Fournisseur;Total HT¶Validée;C1;2024-01-15;Oak;10¶"
        "Brouillon;C2;2024-01-15;Elm;70¶Devis;C3;2024-01-15;Elm;60¶Livrée;C4;2024-01-16;Ash;5",
        15, 2,
    ),
    "no supplier id": (
        "Supp. Code;Supp. Name;Doc Date;Net Amt¶0;Oak;2024-01-15;10¶0;Ash;2024-01-16;5¶S1;Elm;2024-01-17;1", 16, 3,
    ),
    "group sums": (
        "Proveedor;Pedido;Fecha;Base imponible¶Oak (2);;;15¶Oak;P1;2024-01-15;10¶Oak;P2;2024-01-16;5¶"
        "Ash (2);;;3¶Ash;P3;2024-01-17;1¶Ash;P4;2024-01-18;2",
        18, 2,
    ),
    "holds": (
        "Txn Type;Amt;Merchant;Txn Date¶Pre-auth;12;Oak;2024-01-14¶Charge;10;Oak;2024-01-15¶Charge;5;Ash;2024-01-16",
        15, 2,
    ),
    "inch marks": (
        '"Item";"Cost";"Supplier";"Date"¶"Pipe 2" long";"10.00";"Oak";"2024-01-15"¶"Disc 5"";"5.00";"Ash";"2024-01-16"',
        15, 2,
    ),
    "discount percent": (
        "Remise (%);Qté;PU HT;Désignation;Fournisseur;Date¶10;2;50,00;Stylo;Oak;2024-01-15¶"
        ";1;5,00;Encre;Ash;2024-01-16",
        95, 2,
    ),
    "discount with signs": (
        "Date,Vendor,Qty,Price,Disc.¶2024-01-15,Oak,2,50,10%¶2024-01-16,Ash,1,5,0%", 95, 2,
    ),
    "discount amount": (
        "Date,Vendor,Qty,Price,Discount Amt¶2024-01-15,Oak,2,50,7¶2024-01-16,Ash,1,5,", 98, 2,
    ),
    "merged suppliers, saved as text": (
        "Lieferant;Datum;Betrag¶Oak;15.01.2024;10¶;16.01.2024;1¶Ash;17.01.2024;5¶;18.01.2024;2", 18, 2,
    ),
    "merged dates, saved as text": (
        "Paid On,Payee,Inv No,Amt¶2024-01-15,Oak,A1,10¶,,A2,1¶2024-01-17,Ash,B1,5", 16, 2,
    ),
    "month names": (
        "Montant|Date|Tiers¶10|15 janv. 2024|Oak¶5|3 août 2024|Ash¶1|2 de diciembre de 2024|Oak", 16, 2,
    ),
    "negative purchases": (
        "Betrag;Empfänger;Buchungsdatum¶-100,00;Oak;15.01.2024¶10,00;Oak;16.01.2024¶-5,00;Ash;17.01.2024", 95, 2,
    ),
    "no header": ("Oak Ltd;17;15.01.2024;10,50¶Ash Ltd;18;16.01.2024;4,50", 15, 2),
    "order fields on the first line": (
        "Proveedor;Nº pedido;Fecha pedido;Total pedido;Artículo;Cant.;Importe línea¶Oak;P1;2024-01-15;15;Pen;1;10¶"
        ";;;;Ink;1;5¶Ash;P2;2024-01-16;3;Pad;1;3",
        18, 2,
    ),
    "revisions": (
        "Supplier;Order Value;Ver.;Order No;Order Date¶Oak;10;B;1;2024-01-16¶Oak;70;A;1;2024-01-15¶"
        "Ash;5;A;2;2024-01-17",
        15, 2,
    ),
    "revised lines": (
        "PO,Rev,Line,PO Date,Vendor,Line Amt¶1,9,1,2024-01-15,Oak,70¶1,9,2,2024-01-15,Oak,1¶1,10,1,2024-01-15,Oak,9¶"
        "1,10,2,2024-01-15,Oak,1¶2,0,1,2024-01-16,Ash,5",
        15, 2,
    ),
    "billed beside original": (
        "Date,Merchant,Transaction Amount,Transaction Currency,Billed Amt¶2024-01-15,Oak,1500,JPY,10¶"
        "2024-01-16,Ash,5,EUR,5",
        15, 2,
    ),
    "foreign amount and its currency": (
        "Date,Merchant,Foreign Amt,Currency,Amt¶2024-01-15,Oak,1500,JPY,10¶2024-01-16,Ash,,,5", 15, 2,
    ),
    "price unit": (
        "Lieferant;Bestelldatum;Bestellmenge;Nettopreis;Preiseinheit¶Oak;15.01.2024;500;2,00;100¶Ash;16.01.2024;1;5,00;1",
        15, 2,
    ),
    "framed list": (
        "-----------------------------------¶| |Lieferant|Belegdatum|   Betrag|¶|---------------------------------|¶"
        "| |Oak      |15.01.2024|   12,00 |¶| |Oak      |16.01.2024|    2,00-|¶|*|Oak      |          |   10,00 |¶"
        "| |Ash      |17.01.2024|    2,00 |¶¶Seite 2¶| |Lieferant|Belegdatum|   Betrag|¶"
        "| |Ash      |18.01.2024|    3,00 |¶|*|Ash      |          |    5,00 |¶-----------------------------------",
        15, 2,
    ),
    "split parents": (
        "Amt;Txn ID;Payee;Txn Date;Account¶5;T1;Oak;2024-01-15;Food¶5;T1;Oak;2024-01-15;Fuel¶10;T1;Oak;2024-01-15;¶"
        "5;T2;Ash;2024-01-16;Food",
        15, 2,
    ),
    "parts that name their parent": (
        "ID,Parent ID,Date,Payee,Amount¶1,,2024-01-15,Oak,10¶2,1,2024-01-15,Oak,7¶3,1,2024-01-15,Oak,3¶"
        "4,,2024-01-16,Ash,5",
        15, 2,
    ),
    "a supplier called Total": (
        "Montant;Fournisseur;Date;N° commande¶10;Oak;2024-01-15;1¶5;Ash;2024-01-16;2¶15;Total Energies;2024-01-17;3",
        30, 3,
    ),
    "odd separator": ("Vendor^Inv. Date^Inv. Amt¶Oak^2024-01-15^10¶Ash^2024-01-16^5", 15, 2),
    "untaxed amount": (
        "Fecha;Razón social;Importe con IVA;IVA;Importe sin IVA¶2024-01-15;Oak;12;2;10¶2024-01-16;Ash;6;1;5", 15, 2,
    ),
    "heading rows": (
        "Fecha;Concepto;Importe¶Proveedor: Oak;;¶15/01/2024;Pen;10¶16/01/2024;Ink;1¶Total Oak;;11¶Proveedor: Ash;;¶"
        "17/01/2024;Pad;5¶Total Ash;;5",
        16, 2,
    ),
    "headings under the supplier's header": (
        "Supplier,Inv Date,Net¶Oak,,¶,2024-01-15,10¶,2024-01-16,1¶Ash,,¶,2024-01-17,5", 16, 2,
    ),
    "firms under an unknown header": ("Date,Sklep,Amount¶2024-01-15,Oak GmbH,10¶2024-01-16,Ash Ltd,5", 15, 2),
    "an invoice's amount beside the original": ("Date,Payee,Orig. Amt,Invoice Amt¶2024-01-15,Oak,1500,10", 10, 1),
    "a column of signs": ("Date,Vendor,Sign,Amount¶2024-01-15,Oak,+,20¶2024-01-16,Oak,-,5", 15, 1),
    "charges and credits": ("Date,Vendor,Charge,Credit¶2024-01-15,Oak,20,¶2024-01-16,Oak,,5", 15, 1),
    "void": ("Pmt Status|Payee|Pmt Amt|Pmt Date¶Cleared|Oak|10|2024-01-15¶VOIDED|Elm|70|2024-01-16", 10, 1),
    "paid so far": (
        "Invoice Date,Vendor,Invoice Amount,Amount Paid¶2024-01-15,Oak,10,10¶2024-01-16,Ash,5,0", 15, 2,
    ),
    "not yet paid": ("Invoice Date,Payment Date,Vendor,Amount¶2024-01-15,2024-02-01,Oak,10¶2024-01-16,,Ash,5", 15, 2),
    "a cheque repeated on its invoices": (
        "Check Date,Vendor,Check Amount,Invoice Amount¶2024-01-15,Oak,10,6¶2024-01-15,Oak,10,4¶2024-01-16,Ash,5,5",
        15, 2,
    ),
    "a line repeated on its splits": (
        "PO Number,PO Date,Vendor,Line,Line Amount,Split Amount¶1,2024-01-15,Oak,1,10,6¶1,2024-01-15,Oak,1,10,4¶"
        "2,2024-01-16,Ash,1,5,5",
        15, 2,
    ),
    "a price headed as an amount": ("Date,Vendor,Qty,Amount,Total¶2024-01-15,Oak,5,2,10¶2024-01-16,Ash,1,5,5", 15, 2),
    "subtotal and total": ("Date,Vendor,Subtotal,Tax,Total¶2024-01-15,Oak,10,2,12", 10, 1),
    "base and total": ("Fecha;Proveedor;Base;IVA;Total¶2024-01-15;Oak;10;2;12", 10, 1),
    "imponibile": ("Data;Fornitore;Imponibile;Totale¶2024-01-15;Oak;10;12", 10, 1),
    "local currency, as LCY": (
        "Date,Vendor,Currency Code,Original Amount,Amount,Amount (LCY)¶2024-01-15,Oak,,10,10,10¶"
        "2024-01-16,Ash,USD,6,6,5",
        15, 2,
    ),
    "accounting and reporting currency": (
        "Date,Vendor,Amount in reporting currency,Amount in accounting currency¶2024-01-15,Oak,11,10", 10, 1,
    ),
    "a value date": ("Buchungstag;Valuta;Empfänger;Betrag¶15.01.2024;16.01.2024;Oak;10,00", 10, 1),
    "SAP's field names": ("EBELN;BEDAT;LIFNR;NETWR;LOEKZ¶1;20240115;7;10;¶2;20240115;7;5;¶3;20240116;8;70;L", 15, 1),
    "in and out": ("Date,Payee,Direction,Amount¶2024-01-15,Oak,OUT,20¶2024-01-16,Oak,IN,5", 15, 1),
    "an indicator and a correction": (
        "Date,Payee,D/C,Amount¶2024-01-15,Oak,D,20¶2024-01-15,Oak,d,3¶2024-01-15,Oak,D,-3¶2024-01-16,Oak,C,5", 15, 1,
    ),
    "a credit transfer": (
        "Date,Payee,Type,Amount¶2024-01-15,Oak,SEPA Credit Transfer,20¶2024-01-16,Oak,Credit Card Credit,5", 15, 1,
    ),
    "a refund as a status": ("Date,Payee,Status,Amount¶2024-01-15,Oak,Paid,20¶2024-01-16,Oak,Refund,5", 15, 1),
    "a placeholder for no date": (
        "Date,Payee,Amount,Void Date¶2024-01-15,Oak,10,1900-01-01 00:00:00¶2024-01-15,Ash,5,NULL¶"
        "2024-01-16,Elm,70,2024-02-01 00:00:00",
        15, 2,
    ),
    "two flags": (
        "Date,Payee,Amount,Voided,Deleted¶2024-01-15,Oak,10,f,f¶2024-01-15,Ash,7,t,f¶2024-01-15,Elm,9,f,t", 10, 1,
    ),
    "a return flight": (
        "Date,Payee,Type,Amount¶2024-01-15,Oak,Purchase,20¶2024-01-15,Oak,Return flight,90¶2024-01-16,Oak,Return,5",
        105, 1,
    ),
    "header rows without a quantity": (
        "PO,PO Date,Vendor,Description,Qty,Amount¶1,2024-01-15,Oak,Office,,50¶1,2024-01-15,Oak,Pen,2,20¶"
        "1,2024-01-15,Oak,Ink,1,30¶2,2024-01-17,Ash,Parcels,,9¶2,2024-01-17,Ash,Tape,1,9",
        59, 2,
    ),
    "a closing balance": ("Date,Payee,Amount¶" + "2024-01-15,Oak,7¶" * 4 + "2024-01-31,Closing balance,28", 28, 1),
    "a dated total": ("Date,Payee,Amount¶" + "2024-01-15,Oak,7¶" * 4 + "2024-01-31,Total,28", 28, 1),
    "a dated sum": ("Date,Payee,Amount¶" + "2024-01-15,Oak,7¶" * 4 + "2024-01-31,,28", 28, 1),
    "a control record": ("Rec,Date,Vendor,Amount¶" + "D,2024-01-15,Oak,7¶" * 4 + "T,2024-01-31,4,28", 28, 1),
    "a control record under the sender's name": (
        "Date,Vendor,Amount¶" + "2024-01-15,Oak,7.31¶2024-01-16,Ash,12.04¶" * 2 + "2024-01-31,Elm Council,38.70",
        "38.70", 2,
    ),
    "a last that equals the rest": ("Date,Payee,Amount¶" + "2024-01-15,Oak,7¶" * 4 + "2024-01-31,Ash,28", 56, 2),
    "net before retention": ("Date,Vendor,Net,VAT,Retention¶2024-01-15,Oak,100,20,5", 100, 1),
    "net VAT": ("Date,Payee,Net VAT,Amount¶2024-01-15,Oak,2,10", 10, 1),
    "a prepaid card's top-ups": (
        "Date,Payee,Amount¶2024-01-15,Oak,90¶2024-01-16,Top-Up by *1234,-9¶2024-01-17,Vodafone top-up,10¶"
        "2024-01-18,Vodafone top-up,-4¶2024-01-19,Top up,5",
        101, 3,
    ),
    "a line's value, priced by another unit": (
        "Purchasing Document,Document Date,Vendor,Order Quantity,Net Price,Net Order Value¶"
        "1,2024-01-15,Oak,4,2.50,2000¶2,2024-01-16,Ash,1,6,6",
        2006, 2,
    ),
    "an order's value that differs between its lines": (
        "PO,PO Date,Vendor,Qty,Price,Order Value¶1,2024-01-15,Oak,4,2.50,2000¶1,2024-01-15,Oak,1,6,6", 2006, 1,
    ),
    "equal invoices for one order": (
        "Invoice No,PO,PO Date,Vendor,Invoice Amount¶A1,1,2024-01-15,Oak,500¶A2,1,2024-01-15,Oak,500", 1000, 1,
    ),
    "a foreign total beside converted amounts": (
        "Partner,Date,Untaxed Amount,Total in Currency,Currency¶Oak,2024-01-15,100,120,EUR¶Ash,2024-01-16,40,440,SEK",
        140, 2,
    ),
    "a deletion indicator of one letter": (
        "Purch.Doc.,Doc. Date,Vendor,Net Value,D¶1,2024-01-15,Oak,10,¶2,2024-01-15,Elm,70,L¶3,2024-01-16,Ash,5,", 15, 2,
    ),
    "a shipment's subtotal on its lines": (
        "Order ID,Order Date,Seller,Title,Quantity,Unit Price,Subtotal¶1,2024-01-15,Oak,Pen,2,10,50¶"
        "1,2024-01-15,Oak,Ink,1,30,50¶1,2024-01-15,Oak,Pad,1,7,7¶2,2024-01-16,Ash,Pen,1,5,5",
        62, 2,
    ),
    "discounted lines beside a free one": (
        "Order ID,Order Date,Seller,Title,Qty,Unit Price,Subtotal¶1,2024-01-15,Oak,Gift,1,60,0"
        + "".join(f"¶1,2024-01-15,Oak,Pen,{n},10,{8 * n}" for n in range(1, 11)),
        440, 1,
    ),
    "a unit amount": ("Contact,InvoiceDate,Quantity,UnitAmount¶Oak,2024-01-15,2,300", 600, 1),
    "a void cheque": ("Date,Payee,Amount¶2024-01-15,Oak,10¶2024-01-16,**VOID**,70", 10, 1),
    "a card statement": ("Date,Card No.,Description,Amount¶2024-01-15,1,OAK,10¶2024-01-16,1,ASH,5", 15, 2),
}  # fmt: skip

DOUBTS = {
    "Is that all refunds": "Date,Account,Vendor,Amount¶2024-01-15,50,Oak,10¶2024-01-15,22,Oak,2¶2024-01-15,21,Oak,-12",
    "taken off twice": "Date,Vendor,Amount,Void¶2024-01-15,Oak,90,¶2024-01-15,Ash,5,Y¶2024-01-16,Ash,-5,",
    "share 'Invoice No'": "Date,Vendor,Invoice No,Invoice Total¶2024-01-15,Oak,1,10¶2024-01-15,Oak,1,10",
    "share 'Line'": "PO,PO Date,Line,Line Total,Receipt¶1,2024-01-15,1,10,R1¶1,2024-01-15,1,10,R2",
    "the order's total": "PO,PO Date,Description,Amount¶1,2024-01-15,Licence A,10¶1,2024-01-15,Licence B,10",
    "has no amount in 1": "Date,Vendor,Total,Amount Billed¶2024-01-15,Oak,10,10¶2024-01-16,Ash,5,0",
    "for one unit": "Date,Vendor,Qty,Cost¶2024-01-15,Oak,5,2",
    "last two digits cents": "Date,Vendor,Amount¶2024-01-15,Oak,000012550¶2024-01-16,Ash,000000999",
    "after 'Retention'": "Date,Vendor,Retention,Net Payment¶2024-01-15,Oak,5,95",
    "after 'Tax Withheld'": "Date,Vendor,Gross,Tax Withheld,Net¶2024-01-15,Oak,100,20,80¶2024-01-16,Ash,7,,7",
    "in thousands": "In EUR thousands¶Date,Vendor,Amount¶2024-01-15,Oak,10",
    "heads several columns": "Date,Vendor,Amount,¶,,Gross,Net¶2024-01-15,Oak,12,10¶2024-01-16,Ash,6,5",
    "Which values of 'Cancel Date'": "Date,Vendor,Cancel Date,Total¶2024-01-15,Oak,2024-03-01,10",
    "Does 'column 4' change": "Date,Vendor,Amount,¶2024-01-15,Oak,20,¶2024-01-16,Oak,5,CR",
    "Does 'Refunded Amount' change": "Date,Vendor,Amount,Refunded Amount¶2024-01-15,Oak,20,5",
    "'Bill Payment (Check)' rows": "Date,Payee,Type,Amount¶2024-01-15,A,Bill,9¶2024-01-25,A,Bill Payment (Check),9",
    "Which column holds the amount": "Date,Vendor,Wert1,Koszt¶2024-01-15,Oak,10,12",
    "Which column holds the date": "Vendor,Amount¶Oak,10",
    "what was spent": "Date,Vendor,Retention Amount¶2024-01-15,Oak,10",
    "a percentage, a fraction or an amount": "Date,Vendor,Qty,Price,Discount¶2024-01-15,Oak,2,50,10",
    "Which are purchases": "Date,Vendor,Memo,Debit,Credit¶2024-01-15,Oak,Pens,,90¶2024-01-16,Oak,Payment,30,",
    "Are purchases the negative ones": "Date,Vendor,Amount¶2024-01-15,Oak,-90¶2024-01-16,Ash,30",
    "restate its whole order": "PO,Rev,Line,Date,Amount¶1,0,1,2024-01-15,7¶1,0,2,2024-01-15,1¶1,1,1,2024-01-15,9",
    "Which column holds the supplier": "2024-01-15,Oak Ltd,Blue pens,10.50¶2024-01-16,Ash Ltd,Black ink,4.50",
    "recur as settled": "Date,Payee,Amount,Status¶2024-01-15,Oak,10,Pending¶2024-01-17,Oak,10,Posted",
    "Which column holds the supplier, if any": "Date,Sklep,Amount¶2024-01-15,Oakwood,10",
    "only settle invoices": "Date,Payee,Type,Amount¶2024-01-15,Oak,Invoice,10¶2024-01-25,Oak,Payment,10",
    "only precede invoices": "Date,Payee,Type,Amount¶2024-01-15,Oak,Purchase Order,10¶2024-01-25,Oak,Bill,10",
    "Does 'Returns Item' change": "Date,Vendor,Amount,Returns Item¶2024-01-15,Oak,15,¶2024-01-16,Oak,5,X",
    "share 'Internal ID'": "Internal ID,Date,Vendor,Item,Amount"
    + "".join(f"¶{n},2024-01-15,Oak,,{n}0¶{n},2024-01-15,Oak,Pen,{n}0" for n in range(1, 6)),
    "is not quantity": "PO Number,PO Date,Vendor,Item,Qty,Unit Price,Invoice Amount¶1,2024-01-15,Oak,Pen,2,10,20¶"
    "1,2024-01-15,Oak,Ink,1,30,0¶2,2024-01-16,Ash,Pad,5,10,0",
    "share 'Title'": "Order ID,Order Date,Payment ID,Title,Item Subtotal¶1,2024-01-15,A,Ink,10¶1,2024-01-15,B,Ink,10",
    "Does 'Reversed' change": "Date,Vendor,Amount,Reversed¶2024-01-15,Oak,15,¶2024-01-16,Oak,5,X",
    "Does 'Is Credit' change": "Date,Vendor,Is Credit,Amount¶2024-01-15,Oak,N,20¶2024-01-16,Oak,Y,5",
    "numbered like credit notes": "Date,Vendor,Invoice No,Amount¶2024-01-15,Oak,I-1,20¶2024-01-16,Oak,CN-1,5",
    "How many units": "Date,Vendor,Qty,Price,Per¶2024-01-15,Oak,500,3.00,C",
    "last 'Change No'": "PO,Date,Vendor,Change No,Total¶1,2024-01-15,Oak,0,10¶1,2024-01-15,Oak,1,15",
    "'Client' has under 'Paid in'": "Date,Payee,Paid out,Paid in¶2024-01-15,Oak,90,¶2024-01-16,Client,,9",
    "name nobody take 9.00": "Date,Payee,Type,Amount¶2024-01-15,Oak,Checkout,90¶2024-01-16,,Transfer,-9",
    "mark a cancelled row": "Date,Payee,Amount,Cancelled¶2024-01-15,Oak,10,partly",
}


def init(tmp_path, content, name="export.csv"):
    file = tmp_path / name
    file.write_bytes(content if isinstance(content, bytes) else (content.replace("¶", "\n") + "\n").encode())
    return make_project(tmp_path / "project", [file], "EUR")


def read(tmp_path, content, name="export.csv"):
    """The spend and the number of suppliers, from the proposed mapping."""
    proposal = init(tmp_path, content, name)
    assert proposal.questions == []
    (source,) = proposal.settings.sources.values()
    (role,) = source.exports
    export = read_export(tmp_path / name, name, role, source, "EUR")
    assert export.rejected.is_empty()
    spend = export.rows.filter(pl.col("not_spend_reason").is_null())
    assert set(spend["currency"]) <= {None, "EUR"}
    suppliers = spend.select(pl.coalesce("supplier_id", "supplier_name")).n_unique()
    return spend["amount" if role == "lines" else "total"].sum(), suppliers


# A placeholder for an id is cleared in loading, so the reader alone does not show it.
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "no supplier id"])
def test_each_kind_is_read_unedited(tmp_path, kind):
    text, spend, suppliers = KINDS[kind]
    assert read(tmp_path, text) == (Decimal(spend), suppliers)


GRID = [["Importe neto", "Proveedor", "Fecha"], [10, "Oak", "2024-01-15"], [5, "Ash", "2024-01-16"]]


def marked_up(row, cell):
    return "".join(row.format("".join(map(cell.format, cells))) for cells in GRID)


def merged(column, value, other_cells):
    def change(book, sheet):
        sheet.write_row(3, 0, other_cells)
        sheet.merge_range(2, column, 3, column, value)

    return xlsx(GRID, change)


HTML = f"<html><body><h1>Compras</h1><table>{marked_up('<tr>{}</tr>', '<td>{}</td>')}</table></body></html>"
XML_ROWS = marked_up("<Row>{}</Row>", '<Cell><Data ss:Type="String">{}</Data></Cell>')
OFFICE = "urn:schemas-microsoft-com:office:spreadsheet"
FORMATS = {
    "html": (HTML, 15),
    "mhtml": (
        'MIME-Version: 1.0¶Content-Type: multipart/related; boundary="b"¶¶--b¶Content-Type: text/html¶¶'
        f"{HTML}¶--b--",
        15,
    ),
    "xml": (
        f'<?xml version="1.0"?><Workbook xmlns="{OFFICE}" xmlns:ss="{OFFICE}"><Worksheet ss:Name="Hoja">'
        f"<Table>{XML_ROWS}</Table></Worksheet></Workbook>",
        15,
    ),
    "zip": (zipped({"enero/compras.txt": marked_up("{}\n", "{};")}), 15),
    "far formatted cell": (
        xlsx(GRID, lambda book, sheet: sheet.write_blank(900_000, 90, None, book.add_format({"bold": True}))),
        15,
    ),
    "merged supplier": (merged(1, "Ash", [1, None, "2024-01-17"]), 16),
    "merged date": (merged(2, "2024-01-16", [1, "Oak"]), 16),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_is_read_unedited(tmp_path, kind):
    content, spend = FORMATS[kind]
    assert read(tmp_path, content, "export.xls") == (spend, 2)


@pytest.mark.parametrize("extra", [f"'{uuid.UUID(int=7)}'::UUID AS pedido", "'[1]'::JSON AS extra"])
def test_parquet_with_unusual_types_is_read_unedited(tmp_path, extra):
    row = f"SELECT DATE '2024-01-15' AS fecha, 'Oak' AS proveedor, 10.5 AS importe, {extra}"
    duckdb.sql(row).write_parquet(str(tmp_path / "made"))
    assert read(tmp_path, (tmp_path / "made").read_bytes(), "export.parquet") == (Decimal("10.5"), 1)


def test_formulas_that_were_never_calculated_are_refused(tmp_path):
    with pytest.raises(SpendtideError, match="never calculated"):
        init(tmp_path, xlsx(GRID, lambda _, sheet: sheet.write_column(1, 0, ["=2*5", "=1*5"])), "export.xlsx")


def test_a_currency_that_only_a_number_format_names_is_kept(tmp_path):
    content = xlsx(
        GRID, lambda book, sheet: sheet.write(2, 0, 5, book.add_format({"num_format": "[$CHF] 0.00"}))
    )
    source = init(tmp_path, content, "export.xlsx").settings.sources["export"]
    rows = read_export(tmp_path / "export.xlsx", "export.xlsx", "orders", source, "EUR").rows
    assert rows["currency"].to_list() == [None, "CHF"]


@pytest.mark.parametrize("kind", ["revised lines", "order fields on the first line", "no supplier id"])
def test_what_is_read_is_what_loads(tmp_path, kind):
    text, spend, suppliers = KINDS[kind]
    init(tmp_path, text)
    ingest(tmp_path / "project")
    loaded = "SELECT sum(total), count(DISTINCT supplier_id) FROM core.orders WHERE is_spend"
    assert query(tmp_path / "project", loaded).row(0) == (spend, suppliers)


@pytest.mark.parametrize("question", DOUBTS)
def test_a_doubt_is_a_question_and_nothing_loads(tmp_path, question):
    proposal = init(tmp_path, DOUBTS[question])
    assert question in " ".join(proposal.questions)
    assert "The columns, with samples" in proposal.text
    with pytest.raises(SpendtideError):
        Project.open(tmp_path / "project")


def take_offer(tmp_path, proposal, *keys):
    """Takes the comment marks off those settings, and loads."""
    answered = re.sub(rf"(?m)^# (?=({'|'.join(keys)}) =)", "", proposal.text)
    (tmp_path / "project/spendtide.toml").write_text(answered, encoding="utf-8")
    ingest(tmp_path / "project")


def test_a_question_is_answered_by_taking_the_marks_off(tmp_path):
    proposal = init(tmp_path, DOUBTS["a percentage, a fraction or an amount"])
    take_offer(tmp_path, proposal, "amount", "unit_price")
    assert query(tmp_path / "project", "SELECT sum(total) FROM core.orders").item() == 90


def test_an_unknown_status_is_left_for_a_review(tmp_path):
    proposal = init(tmp_path, "Date,Payee,Amount,Status¶2024-01-15,Oak,10,Paid¶2024-01-16,Ash,70,Parked")
    assert proposal.settings.sources["export"].spend_statuses == ("Paid",)
    assert ingest(tmp_path / "project").problem
    answer(
        tmp_path / "project",
        query(tmp_path / "project", "SELECT review_id FROM meta.reviews").item(),
        "not_spend",
    )
    assert query(tmp_path / "project", "SELECT sum(total) FROM core.orders WHERE is_spend").item() == 10


def test_lines_that_happen_to_add_up_are_all_spend(tmp_path):
    text = "PO,Date,Vendor,Memo,Amount¶1,2024-01-15,Oak,Desk,10¶1,2024-01-15,Oak,Pen,6¶1,2024-01-15,Oak,Ink,4"
    assert read(tmp_path, text) == (20, 1)


def test_a_type_of_goods_is_no_document_type(tmp_path):
    proposal = init(tmp_path, "Date,Payee,Type,Amount¶2024-01-15,Oak,Furniture,10")
    assert "type" not in proposal.settings.sources["export"].orders.columns


def test_dimensions_and_a_contract_flag_are_proposed(tmp_path):
    proposal = init(
        tmp_path,
        "Date,Amount,Centro de coste,Projet,Route¶2024-01-15,10,K1,P1,Tender¶2024-01-16,5,K2,P1,Spot buy",
    )
    source = proposal.settings.sources["export"]
    assert source.orders.dimensions == {"cost_centre": ("Centro de coste",), "project": ("Projet",)}
    assert (source.orders.columns["contract"], source.off_contract_values) == (("Route",), ("Spot buy",))


@pytest.mark.parametrize(("other", "dimensions"), [("18", {"invoice": ("Invoice No",)}), ("", {})])
def test_an_invoice_number_that_cannot_be_the_id_is_kept_for_finding_duplicates(tmp_path, other, dimensions):
    proposal = init(
        tmp_path, f"Date,Supplier,Invoice No,Amount¶2024-01-15,Oak,17,10¶2024-01-16,Ash,{other},5"
    )
    assert proposal.settings.sources["export"].orders.dimensions == dimensions


def test_a_repeated_total_counts_once_when_the_offer_is_taken(tmp_path):
    proposal = init(tmp_path, DOUBTS["share 'Invoice No'"] + "¶2024-01-15,Ash,1,10")
    take_offer(tmp_path, proposal, "total", "repeated")
    assert query(tmp_path / "project", "SELECT sum(total) FROM core.orders WHERE is_spend").item() == 20


@pytest.mark.parametrize(
    ("header", "first", "later", "expected"),
    [
        ("Void Date", "", "2024-03-01", (5, None, "cancelled")),
        ("Currency Code", "", "USD", (5, "USD", None)),
        ("Dr/Cr", "DR", "CR", (-5, None, None)),
    ],
)
def test_a_column_that_says_nothing_yet_is_heeded_next_month(tmp_path, header, first, later, expected):
    proposal = init(tmp_path, f"Date,Payee,Amount,{header}¶2024-01-15,Oak,10,{first}")
    (tmp_path / "next").write_text(f"Date,Payee,Amount,{header}\n2024-02-15,Oak,5,{later}\n")
    rows = read_export(tmp_path / "next", "next", "orders", proposal.settings.sources["export"], "EUR").rows
    assert rows.select("total", "currency", "not_spend_reason").row(0) == expected


@pytest.mark.parametrize(
    ("other", "own"),
    [
        ("Created Date", "Invoice Date"),
        ("Approval Date", "Txn Date"),
        ("Report Date", "Eff Date"),
        ("Delivery date", "Created date and time"),
    ],
)
def test_the_date_is_that_of_the_purchase(tmp_path, other, own):
    proposal = init(tmp_path, f"{other},{own},Payee,Amount¶2024-03-01,2024-01-15,Oak,10")
    assert proposal.settings.sources["export"].orders.columns["order_date"] == (own,)


def test_invoices_go_by_their_own_date_and_not_their_orders(tmp_path):
    proposal = init(tmp_path, "PO,PO Date,Invoice Date,Payee,Invoice Amount¶1,2023-11-20,2024-01-15,Oak,10")
    columns = proposal.settings.sources["export"].orders.columns
    assert (columns["order_date"], "order_id" in columns) == (("Invoice Date",), False)


def test_the_quantity_is_the_one_that_gives_the_amount(tmp_path):
    proposal = init(tmp_path, "Date,Order Quantity,Item Quantity,Price,Item Subtotal¶2024-01-15,5,2,50,100")
    assert proposal.settings.sources["export"].lines.columns["quantity"] == ("Item Quantity",)


def test_a_name_beside_a_vendors_number_is_kept(tmp_path):
    rows = "".join(f"¶2024-01-15,{100001 + min(n, 10)},Firm {n},10" for n in range(15))
    proposal = init(tmp_path, f"Date,Vendor,Name 1,Amount{rows}")
    assert proposal.settings.sources["export"].orders.columns["supplier_name"] == ("Name 1",)


def test_a_numbered_company_is_not_named_after_its_departments(tmp_path):
    rows = "¶2024-01-15,1000,Sales,Oak,10¶2024-01-16,1000,IT,Ash,10¶2024-01-16,2000,IT,Ash,10"
    proposal = init(tmp_path, f"Date,Company,Department,Vendor,Amount{rows}")
    assert "company_name" not in proposal.settings.sources["export"].orders.columns


def test_a_currency_on_each_orders_first_line_is_the_projects(tmp_path):
    file = tmp_path / "export.csv"
    file.write_text(
        "PO,PO Date,Vendor,Currency,Line Amount\n1,2024-01-15,Oak,USD,100\n1,2024-01-15,Oak,,200\n"
    )
    assert make_project(tmp_path / "project", [file], None).settings.currency == "USD"


def test_a_blank_currency_is_not_the_one_foreign_currency_beside_it(tmp_path):
    init(tmp_path, "Date,Vendor,Currency Code,Amount¶2024-01-15,Oak,,100¶2024-01-16,Ash,SEK,1000")
    project = tmp_path / "project"
    (project / "rates.csv").write_text("currency,rate\nSEK,0.09\n")
    add_setting(project, 'rates = "rates.csv"')
    ingest(project)
    assert query(project, "SELECT sum(total) FROM core.orders").item() == 190


@pytest.mark.parametrize(("title", "header"), [("All amounts in PLN¶", "Amount"), ("", "Amount PLN")])
def test_a_title_or_a_header_may_name_the_currency(tmp_path, title, header):
    proposal = init(tmp_path, f"{title}Date,Payee,{header}¶2024-01-15,Oak,10")
    assert proposal.settings.sources["export"].currency == "PLN"


def test_header_rows_among_their_lines_count_once_when_the_offer_is_taken(tmp_path):
    text = (
        "Record,PO,PO Date,Vendor,Description,Qty,Amount¶H,1,2024-01-15,Oak,Office,3,50¶L,1,2024-01-15,Oak,Pen,2,20¶"
        "L,1,2024-01-15,Oak,Ink,1,30¶H,2,2024-01-16,Ash,Tools,5,70¶L,2,2024-01-16,Ash,Saw,4,60¶"
        "L,2,2024-01-16,Ash,Nail,1,10¶H,3,2024-01-17,Ash,Tape,1,9¶L,3,2024-01-17,Ash,Tape,1,9"
    )
    proposal = init(tmp_path, text)
    take_offer(tmp_path, proposal, "amount", "split")
    assert query(tmp_path / "project", "SELECT sum(amount) FROM core.spend").item() == 129


@pytest.mark.parametrize(
    ("first", "later", "spend"),
    [
        (
            "PO,Rev,Line,Date,Amount¶1,0,1,2024-01-15,7¶1,0,2,2024-01-15,1",
            "2,0,1,2024-02-15,5¶2,0,2,2024-02-15,2¶2,1,1,2024-02-15,6",
            16,
        ),
        (
            "PO,Date,PO Status,Line Status,Qty,Amount¶1,2024-01-15,Open,Open,1,7",
            "2,2024-02-15,Open,Open,1,5¶2,2024-02-15,Open,Cancelled,1,2",
            12,
        ),
        ("Date,Item,Qty,Price,Discount %¶2024-01-15,Pen,1,7,0", "2024-02-15,Pen,1,10,20%", 15),
        ("Date,Payee,Amount¶15/01/2024,Oak,7", "01/02/2024,Oak,5", 12),
    ],
    ids=["revision", "line status", "discount", "date order"],
)
def test_what_only_a_later_file_needs_is_proposed(tmp_path, first, later, spend):
    init(tmp_path, first, "export_1.csv")
    (tmp_path / "project/inbox/export_2.csv").write_text(
        f"{first.partition('¶')[0]}¶{later}¶".replace("¶", "\n")
    )
    assert ingest(tmp_path / "project").problem is None
    assert query(tmp_path / "project", "SELECT sum(total) FROM core.orders WHERE is_spend").item() == spend


def test_a_parts_revision_supersedes_no_other_part(tmp_path):
    init(tmp_path, "PO,Date,Part Number,Rev,Amount¶1,2024-01-15,A1,0,7", "export_1.csv")
    later = "PO,Date,Part Number,Rev,Amount\n2,2024-02-15,A1,0,5\n2,2024-02-15,B2,3,2\n"
    (tmp_path / "project/inbox/export_2.csv").write_text(later)
    ingest(tmp_path / "project")
    assert query(tmp_path / "project", "SELECT sum(total) FROM core.orders WHERE is_spend").item() == 14


@pytest.mark.parametrize(("unset", "mark"), [("", "X"), ("No", "Yes"), ("0", "1")])
def test_the_first_mark_in_a_column_that_had_none_is_asked_about(tmp_path, unset, mark):
    assert init(tmp_path, f"Date,Vendor,Amount,Reversed¶2024-01-15,Oak,15,{unset}").questions == []
    project = tmp_path / "project"
    assert ingest(project).problem is None
    (project / "inbox/export 2.csv").write_text(
        f"Date,Vendor,Amount,Reversed\n2024-02-15,Oak,20,N\n2024-02-16,Ash,7,{mark}\n"
    )
    assert f"1 order is '{mark}'" in ingest(project).problem
    [(review,)] = query(project, "SELECT review_id FROM meta.reviews").rows()
    answer(project, review, "not_spend")
    assert query(project, "SELECT sum(total) FROM core.orders WHERE is_spend").item() == 35


@pytest.mark.parametrize(
    ("header", "first", "later", "spend"),
    [
        ("Qty,Unit Price,Discount %", "2,10,", "4,100,25", 20 + 300),
        ("Qty,Unit Price,Discount %", "2,10,", "4,100,N/A", 20 + 400),
        ("Currency,Amount,Amount (Foreign Currency)", "EUR,20,20", "JPY,60,10000", 20 + 60),
        ("Qty,Unit Price,Discount Code,Discount %", "2,10,,0", "4,100,A,25 %", 20 + 300),
        (
            "Amount,Currency,Foreign Currency Amount,Foreign Currency",
            "20,EUR,20,EUR",
            "60,EUR,10000,JPY",
            20 + 60,
        ),
    ],
    ids=[
        "a discount",
        "none",
        "a foreign bill",
        "a discount with a code",
        "a foreign bill with its own currency",
    ],
)
def test_what_only_a_later_file_has_is_read_rightly(tmp_path, header, first, later, spend):
    assert init(tmp_path, f"Date,Vendor,{header}¶2024-01-15,Oak,{first}").questions == []
    project = tmp_path / "project"
    (project / "inbox/export 2.csv").write_text(f"Date,Vendor,{header}\n2024-02-15,Ash,{later}\n")
    (project / "rates.csv").write_text("currency,rate\nJPY,0.006\n")
    add_setting(project, 'rates = "rates.csv"')
    ingest(project)
    assert query(project, "SELECT sum(total) FROM core.orders WHERE is_spend").item() == spend
