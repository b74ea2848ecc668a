"""Parsing XML and HTML from untrusted files: nothing is fetched, and no entity is expanded."""

from lxml import etree

from ...schemas.errors import ExportError

Element = etree._Element


def parse_xml(content: bytes, encoding: str | None = None) -> Element:
    parser = etree.XMLParser(encoding=encoding, resolve_entities=False, no_network=True, remove_comments=True)
    root = etree.fromstring(content, parser)
    if next(root.iter(etree.Entity), None) is not None:
        raise ExportError("it defines XML entities, which are not read. Save it again as xlsx or CSV.")
    return root


def parse_html(content: bytes) -> Element | None:
    """`content` is UTF-8, whatever it says of itself."""
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True, huge_tree=True)
    return etree.fromstring(content, parser)


def whole_number(element: Element, attribute: str, default: int = 1) -> int:
    text = element.get(attribute, "").strip()
    return int(text) if text.isdecimal() and len(text) < 10 else default
