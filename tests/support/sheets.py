"""Files built in memory, for tests of the readers."""

import io
import zipfile

import xlsxwriter


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def xlsx(rows, edit=lambda book, sheet: None, left=0):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet("Orders")
        for index, row in enumerate(rows):
            sheet.write_row(index, left, row)
        edit(book, sheet)
    return content.getvalue()


def parquet(frame):
    content = io.BytesIO()
    frame.write_parquet(content)
    return content.getvalue()
