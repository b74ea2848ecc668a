"""The explorer on a loopback port, and its pages as data."""

from contextlib import contextmanager
from decimal import Decimal

import httpx
import lxml.html
from spendtide.flows.exploring import exploring
from spendtide.flows.server import password
from spendtide.schemas.project import Project


class Explorer:
    def __init__(self, url, secret):
        self.url, self.password = url, secret
        self.client = self.stranger()
        assert self.post("/", password=secret).status_code == 303

    def stranger(self):
        return httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def post(self, path, **form):
        return self.client.post(path, data=form, headers={"Origin": self.url})

    def page(self, address):
        response = self.client.get(address)
        assert response.status_code == 200, (address, response.text[-400:])
        return Page(response.text)


class Page:
    def __init__(self, html):
        self.tree = lxml.html.fromstring(html)
        self.text = " ".join(self.tree.get_element_by_id("main").text_content().split())

    @property
    def total(self):
        return amount(self.tree.xpath("string(//*[@id='total']/b)"))

    @property
    def tables(self):
        return self.tree.xpath("//section[@class='grid']/@id")

    def column(self, table, heading, part="tbody"):
        section = self.tree.get_element_by_id(table)
        place = section.xpath(".//th/a/text()").index(heading)
        return [row[place].text_content() for row in section.xpath(f".//{part}/tr")]

    def links(self, table):
        """Where each row's first cell leads."""
        return self.tree.get_element_by_id(table).xpath(".//tbody/tr/td[1]/a/@href")

    def link(self, text, table="main"):
        return self.tree.get_element_by_id(table).xpath(".//a[text()=$text]/@href", text=text)[0]

    def parts(self, table):
        """The spend in each row, and in those not shown."""
        return [*map(amount, self.column(table, "Spend") + self.column(table, "Spend", "tfoot")[:-1])]


def amount(text):
    return Decimal(text.split()[-1].replace(",", ""))


@contextmanager
def explored(folder):
    project = Project.open(folder)
    with exploring(project, 0) as url:
        yield Explorer(url, password(project))
