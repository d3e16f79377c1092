import io

import openpyxl

LAMPS = """\
Asset ID,Description,Street,Latitude,Longitude
00123,Lamp column,Mill Road,52.2001,-0.1301
00124,"Lamp, by the café",Mill Road,52.2002,-0.1311
"""
STORED = [
    ("00123", "Lamp column", "Mill Road", 52.2001, -0.1301),
    ("00124", "Lamp, by the café", "Mill Road", 52.2002, -0.1311),
]


def workbook(edit=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    edit(book)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def assets(organization):
    return list(organization.assets.values_list("reference", "description", "street", "latitude", "longitude"))


def remarks(report):
    return {entry.row: entry.remarks for entry in report.remarkable()}
