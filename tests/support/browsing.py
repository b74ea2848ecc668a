"""A walk through the explorer in Chromium, by keyboard alone."""

import shutil
from contextlib import contextmanager
from decimal import Decimal
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import sync_playwright
from support.exploring import Page, explored
from support.projects import query

OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-quic"]
WIDTHS = {"desktop": 1280, "phone": 390}


@contextmanager
def chromium_page(width):
    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on the PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = browser.new_page(viewport={"width": width, "height": 1100})
        page.set_default_timeout(60_000)
        page.hosts = set()
        page.on("request", lambda request: page.hosts.add(urlsplit(request.url).hostname))
        yield page


def follow(page, selector):
    """Tabs from the start of a section to its first such link, and presses Enter."""
    section, link = selector.split(maxsplit=1)
    page.locator(f"{section} a").first.focus()
    for _ in range(20):
        if page.evaluate("link => document.activeElement.matches(link)", f"{section} {link}"):
            break
        page.keyboard.press("Tab")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{page.url} is too wide"
    return Page(page.content())


def assert_drill_down_adds_up(folder, width, first, last):
    """From twelve months' total, through a company, a supplier and a buyer, to an order; and from a finding."""
    with explored(folder) as explorer, chromium_page(width) as page:
        page.goto(f"{explorer.url}/?period=12m-{last}")
        assert page.title().startswith("Sign in")
        page.keyboard.type(explorer.password)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        shown = Page(page.content())
        for step in ("company", "supplier", "buyer", "orders"):
            filters = dict(parse_qsl(urlsplit(page.url).query)[1:])
            where = "".join(f" AND {name}_id = ?" for name in filters)
            sql = f"SELECT sum(total) FROM core.orders WHERE is_spend AND month BETWEEN ? AND ?{where}"
            expected = query(folder, sql, f"{first}-01", f"{last}-01", *filters.values()).item()
            assert shown.total == round(expected, 2)
            for table in {"company", "supplier", "category", "buyer", "orders"} & {*shown.tables}:
                assert sum(shown.parts(table)) == pytest.approx(shown.total, abs=Decimal("0.06")), table
            largest = shown.parts(step)[0]
            shown = follow(page, f"#{step} tbody a")
            assert shown.total == largest
        assert ", row " in shown.text
        follow(page, "header [href='/findings']")
        assert "What to do" in follow(page, "#findings tbody a").text
        assert ", row " in follow(page, "#subject tbody a").text
        assert page.hosts == {"127.0.0.1"}
