"""What is sold: categories, their products, and what is planted as bought together."""

import polars as pl

# Category: (UNSPSC-style code, what its suppliers call themselves, {product: {size and pack: DKK}}).
# Neighbours are related, so that a supplier's sideline is the next category. Commonest first.
_CATEGORIES: dict[str, tuple[str, str, dict[str, dict[str, float]]]] = {
    "Office supplies": ("44120000", "Kontor", {
        "Ballpoint pen": {"blue, box of 50": 95, "black, box of 50": 95, "red, box of 10": 24},
        "Lever arch file": {"A4 75 mm": 19, "A4 50 mm": 18, "A4 75 mm, box of 10": 165},
        "Index dividers": {"A4 1-12": 12, "A4 1-31": 26, "A4 A-Z": 21},
        "Whiteboard marker": {"assorted, pack of 4": 42, "black, box of 10": 89},
        "Sticky notes": {"76x76 mm, pack of 12": 68, "38x51 mm, pack of 12": 39},
        "Punched pockets": {"A4, pack of 100": 34, "A5, pack of 100": 29},
        "Stapler": {"24/6, 30 sheets": 79, "23/10, 100 sheets": 245},
        "Staples": {"24/6, box of 5000": 22, "23/10, box of 1000": 28},
        "Spiral notebook": {"A4 ruled, pack of 5": 85, "A5 squared, pack of 5": 55},
    }),
    "Paper and envelopes": ("14110000", "Papir", {
        "Copy paper": {"A4 80 g, 500 sheets": 36, "A4 80 g, box of 2500": 169, "A3 80 g, 500 sheets": 74},
        "Window envelope": {"C5, box of 500": 189, "C4, box of 250": 215, "M65, box of 500": 139},
        "Address labels": {"70x37 mm, 100 sheets": 129, "105x148 mm, 100 sheets": 129},
        "Coloured paper": {"A4 yellow, 500 sheets": 72, "A4 blue, 500 sheets": 72, "A4 red, 250 sheets": 44},
        "Flip chart pad": {"plain, 50 sheets": 59, "squared, 50 sheets": 62},
        "Padded envelope": {"180x265 mm, box of 100": 149, "270x360 mm, box of 50": 135},
        "Laminating pouch": {"A4 125 mic, pack of 100": 99, "A3 125 mic, pack of 100": 189},
        "Card": {"A4 160 g, 250 sheets": 65, "A4 250 g, 125 sheets": 78},
    }),
    "Printer supplies": ("44103100", "Print", {
        "Laser toner": {"black, 6000 pages": 640, "cyan, 4000 pages": 720, "magenta, 4000 pages": 720},
        "Waste toner box": {"25000 pages": 145, "50000 pages": 235},
        "Ink cartridge": {"black 25 ml": 185, "colour 18 ml": 215, "black 50 ml": 310},
        "Label tape": {"12 mm x 7 m": 89, "19 mm x 7 m": 119, "24 mm x 7 m": 139},
        "Drum unit": {"black, 30000 pages": 790, "colour, 20000 pages": 940},
        "Thermal roll": {"57 mm, pack of 20": 79, "80 mm, pack of 20": 159},
        "Feed roller kit": {"tray 1": 165, "tray 2": 195},
    }),
    "IT accessories": ("43211600", "Data", {
        "Keyboard": {"USB, Nordic": 189, "wireless, Nordic": 329},
        "Optical mouse": {"USB, 3 buttons": 95, "wireless, 5 buttons": 199},
        "Patch cable": {"Cat6 2 m": 25, "Cat6 5 m": 42, "Cat6 10 m": 69},
        "HDMI cable": {"2 m": 59, "5 m": 109},
        "Headset": {"USB mono": 349, "USB stereo": 449},
        "USB stick": {"32 GB": 59, "128 GB": 139, "32 GB, pack of 10": 520},
        "Laptop charger": {"USB-C 65 W": 299, "USB-C 100 W": 449},
        "Laptop sleeve": {"14 inch": 149, "16 inch": 179},
    }),
    "Electrical and lighting": ("39100000", "Elteknik", {
        "LED tube": {"T8 120 cm, box of 10": 490, "T8 150 cm, box of 10": 590, "T8 60 cm": 39},
        "Alkaline battery": {"AA, pack of 40": 119, "AAA, pack of 40": 119, "9 V, pack of 10": 135},
        "LED bulb": {"E27 9 W": 29, "E14 5 W": 25, "GU10 4 W, pack of 10": 199},
        "Extension lead": {"6 sockets 3 m": 89, "3 sockets 5 m": 79},
        "Cable ties": {"200 mm, bag of 100": 19, "370 mm, bag of 100": 45},
        "Fuse": {"D01 10 A, box of 10": 39, "D01 16 A, box of 10": 39},
        "Installation cable": {"3x1.5 mm2, 50 m": 395, "5x2.5 mm2, 50 m": 890},
    }),
    "Tools and hardware": ("27110000", "Værktøj", {
        "Wood screws": {"4x40 mm, box of 200": 49, "5x80 mm, box of 100": 69, "6x120 mm, box of 50": 79},
        "Wall plugs": {"6 mm, box of 100": 25, "8 mm, box of 100": 39},
        "Wall paint": {"white matt 10 l": 549, "white satin 5 l": 379},
        "Paint roller": {"18 cm": 45, "25 cm": 59},
        "Duct tape": {"50 mm x 50 m": 49, "50 mm x 50 m, box of 12": 499},
        "Drill bit set": {"HSS 1-10 mm, 19 pieces": 179, "masonry 4-12 mm, 7 pieces": 129},
        "Silicone sealant": {"clear 300 ml": 45, "white 300 ml": 45},
        "Utility knife": {"18 mm": 39, "9 mm, pack of 10": 99},
    }),
    "Workwear and safety": ("46180000", "Sikkerhed", {
        "Work gloves": {"size 8, 12 pairs": 169, "size 9, 12 pairs": 169, "size 10, 12 pairs": 169},
        "Safety shoes": {"S3 size 39": 649, "S3 size 42": 649, "S3 size 45": 649},
        "Insoles": {"size 38-41": 89, "size 42-46": 89},
        "High-visibility vest": {"yellow M": 39, "yellow XL": 39},
        "Safety glasses": {"clear": 45, "clear, box of 12": 459},
        "Ear plugs": {"box of 200 pairs": 229, "box of 50 pairs": 79},
        "Dust mask": {"FFP2, box of 20": 149, "FFP3, box of 10": 189},
    }),
    "Cleaning supplies": ("47130000", "Rengøring", {
        "All-purpose cleaner": {"1 l": 24, "5 l": 95, "1 l, box of 12": 249},
        "Bin liners": {"30 l, roll of 50": 15, "60 l, roll of 25": 19, "120 l, roll of 10": 24},
        "Microfibre cloth": {"blue, pack of 10": 59, "red, pack of 10": 59},
        "Mop frame": {"40 cm": 139, "60 cm": 179},
        "Flat mop": {"40 cm, pack of 5": 169, "60 cm, pack of 5": 229},
        "Dishwasher tablets": {"box of 100": 129, "box of 200": 229},
        "Descaler": {"1 l": 32, "5 l": 129},
        "Laundry detergent": {"colour 8 kg": 219, "white 8 kg": 219},
    }),
    "Washroom supplies": ("47131700", "Hygiejne", {
        "Toilet paper": {"2-ply, 64 rolls": 189, "3-ply, 42 rolls": 199, "jumbo, 6 rolls": 209},
        "Paper towels": {"Z-fold, box of 3000": 239, "centre-feed, 6 rolls": 219},
        "Hand soap": {"500 ml": 22, "1 l refill, box of 6": 259, "5 l": 109},
        "Hand sanitiser": {"85% 600 ml": 45, "85% 150 ml, box of 12": 219},
        "Hand cream": {"100 ml": 25, "500 ml": 69},
        "Facial tissues": {"100 sheets, 40 boxes": 259, "100 sheets": 9},
        "Toilet brush": {"white, with holder": 25, "white, box of 12": 239},
    }),
    "Medical consumables": ("42130000", "Medico", {
        "Nitrile gloves": {"S, box of 100": 49, "M, box of 100": 49, "L, box of 100": 49},
        "Syringe": {"5 ml, box of 100": 69, "10 ml, box of 100": 89, "20 ml, box of 50": 75},
        "Hypodermic needle": {"21G, box of 100": 39, "25G, box of 100": 39},
        "Gauze swabs": {"5x5 cm, pack of 100": 19, "10x10 cm, pack of 100": 42},
        "Plasters": {"6 cm x 5 m": 45, "assorted, box of 100": 59},
        "Face mask": {"type IIR, box of 50": 39, "type IIR, box of 500": 329},
        "Disposable apron": {"white, pack of 100": 55, "blue, pack of 500": 239},
    }),
    "Laboratory supplies": ("41120000", "Laboratorie", {
        "Pipette tips": {"200 µl, bag of 1000": 159, "1000 µl, bag of 1000": 189, "10 µl, rack of 96": 49},
        "Centrifuge tube": {"15 ml, pack of 50": 99, "50 ml, pack of 25": 79},
        "Microscope slides": {"76x26 mm, box of 50": 45, "frosted 76x26 mm, box of 50": 59},
        "Cover glasses": {"22x22 mm, box of 200": 55, "24x50 mm, box of 100": 65},
        "Petri dish": {"90 mm, box of 500": 449, "55 mm, box of 500": 389},
        "Ethanol": {"96% 1 l": 119, "70% 5 l": 349},
        "Glass beaker": {"250 ml, pack of 10": 219, "1000 ml": 69},
    }),
    "Catering disposables": ("52151500", "Emballage", {
        "Paper cup": {"25 cl, sleeve of 80": 39, "35 cl, sleeve of 50": 35, "25 cl, box of 2000": 790},
        "Cup lid": {"80 mm, sleeve of 100": 29, "90 mm, sleeve of 100": 32},
        "Napkins": {"33x33 cm, pack of 500": 55, "40x40 cm, pack of 250": 69},
        "Cling film": {"30 cm x 300 m": 59, "45 cm x 300 m": 85},
        "Paper plate": {"23 cm, pack of 100": 65, "18 cm, pack of 100": 45},
        "Wooden cutlery": {"forks, pack of 100": 29, "knives, pack of 100": 29},
        "Baking paper": {"GN 1/1, 500 sheets": 199, "38 cm x 50 m": 42},
    }),
    "Coffee and tea": ("50201700", "Kaffe", {
        "Ground coffee": {"medium roast 500 g": 55, "dark roast 500 g": 58, "organic 500 g, box of 16": 949},
        "Coffee filters": {"1x4, pack of 200": 22, "250 mm, pack of 1000": 229},
        "Coffee beans": {"espresso 1 kg": 139, "organic 1 kg": 159},
        "Tea bags": {"Earl Grey, box of 100": 65, "green, box of 100": 65, "assorted, box of 180": 149},
        "Sugar sticks": {"4 g, box of 1000": 129, "cane 4 g, box of 500": 89},
        "Milk portions": {"20 ml, box of 100": 69, "lactose-free 20 ml, box of 100": 85},
        "Cocoa powder": {"1 kg": 79, "sachets, box of 100": 189},
    }),
    "Groceries": ("50190000", "Fødevarer", {
        "Semi-skimmed milk": {"1 l": 12, "organic 10 l": 129},
        "Rye bread": {"sliced 950 g": 24, "seeded 1400 g": 35},
        "Butter": {"salted 250 g": 24, "portions 10 g, box of 100": 119},
        "Fruit box": {"50 pieces": 199, "100 pieces": 369},
        "Sparkling water": {"50 cl, case of 24": 129, "lemon 33 cl, case of 24": 109},
        "Rolled oats": {"1 kg": 15, "organic 10 kg": 139},
        "Sliced cheese": {"Danbo 45+ 1 kg": 95, "Havarti 500 g": 55},
        "Butter cookies": {"tin 500 g": 42, "wrapped, box of 150": 149},
    }),
}  # fmt: skip

PRODUCT_PAIRS = {
    "Lever arch file": "Index dividers",
    "Stapler": "Staples",
    "Window envelope": "Address labels",
    "Laser toner": "Waste toner box",
    "Keyboard": "Optical mouse",
    "Wood screws": "Wall plugs",
    "Wall paint": "Paint roller",
    "Safety shoes": "Insoles",
    "Mop frame": "Flat mop",
    "Syringe": "Hypodermic needle",
    "Microscope slides": "Cover glasses",
    "Paper cup": "Cup lid",
    "Ground coffee": "Coffee filters",
}
"""An order for the first variant of the one tends to include the first variant of the other."""

CATEGORY_PAIRS = {
    "Printer supplies": "Paper and envelopes",
    "Coffee and tea": "Catering disposables",
    "Tools and hardware": "Workwear and safety",
}
"""A buyer who orders the one tends to order the other in the same month."""

SUPPLIER_PAIRS = {"IT accessories": "Electrical and lighting", "Medical consumables": "Washroom supplies"}
"""The same, for the largest supplier in each of the two categories."""

CATEGORY_NAMES = list(_CATEGORIES)


def categories() -> pl.DataFrame:
    rows = [(name, code, trade) for name, (code, trade, _) in _CATEGORIES.items()]
    frame = pl.DataFrame(rows, schema=["category_name", "category_id", "trade"], orient="row")
    return frame.with_columns(category=pl.int_range(pl.len()))


def articles() -> pl.DataFrame:
    """Each product in each size and pack. Items of one article are equivalent, whoever sells them."""
    rows = [
        (category, product, variant, place == 0, float(price))
        for category, (_, _, products) in enumerate(_CATEGORIES.values())
        for product, variants in products.items()
        for place, (variant, price) in enumerate(variants.items())
    ]
    schema = ["category", "product", "variant", "is_first_variant", "list_price"]
    return pl.DataFrame(rows, schema=schema, orient="row").with_columns(article=pl.int_range(pl.len()))
