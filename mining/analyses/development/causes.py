"""The parts of a change, in words."""

from typing import Any

from ....schemas.wording import listed
from .tables import NEW, ORDER_COUNT, ORDER_SIZE, OTHER_ITEMS, PRICE, UNITS, USUAL

# A part is worth naming from this share of the change.
NOTABLE_SHARE = 0.25
# An effect below this share of it is rounding.
ROUNDING = 0.0001

Row = dict[str, Any]

_EFFECTS = {
    PRICE: "prices",
    UNITS: "quantities",
    OTHER_ITEMS: "items that cannot be compared between the periods",
    ORDER_COUNT: "the number of orders",
    ORDER_SIZE: "their size",
}


class Cause:
    """`why` is a template, and `figures` fills it, so that users' text never becomes part of one."""

    def __init__(self, change: Row, parts: list[Row]) -> None:
        self._change, self._parts = change, parts
        self.figures: Row = {}
        self.who = self._leading("who")
        # The one company or supplier, if any, with over half of the change.
        self.mostly = self.who["part"] if self.who and self._share(self.who) > 0.5 else None
        self.what = self._leading("item") or self._leading("category")
        sentences = (self._say_who(), self._say_what(), self._say_how())
        self.why = " ".join(filter(None, sentences))

    def _share(self, part: Row) -> float:
        return float(part["change"] / self._change["change"])

    def _leading(self, breakdown: str) -> Row | None:
        named = (part for part in self._parts if part["breakdown"] == breakdown and part["part"] is not None)
        return next((part for part in named if self._share(part) >= NOTABLE_SHARE), None)

    def _say_who(self) -> str:
        if not self.who:
            return ""
        name = "{who:company}" if self._change["entity"] == "supplier" else "{who:supplier}"
        self.figures |= {"who": self.who["part"], "who_change": self.who["change"]}
        verb = "came from" if self._change["entity"] == "supplier" else "was with"
        if self._share(self.who) > 1:
            return name + " accounts for {who_change:change}, partly offset by others."
        return f"{self._portion(self.who, 'who_change')} {verb} {name}."

    def _say_what(self) -> str:
        if not self.what:
            return ""
        self.figures |= {"what": self.what["part"], "what_change": self.what["change"]}
        if self._share(self.what) > 1:
            return "Spend on {what} changed by {what_change:change}."
        return f"{self._portion(self.what, 'what_change')} was for {{what}}."

    def _portion(self, part: Row, figure: str) -> str:
        self.figures[f"{figure}_size"] = abs(part["change"])
        whole = "it" if self._change["comparison"] == NEW else "the change"
        return f"All of {whole}" if self._share(part) == 1 else f"{{{figure}_size:money}} of {whole}"

    def _say_how(self) -> str:
        how = (part for part in self._parts if part["breakdown"] == "how")
        effects = {part["part"]: part["change"] for part in how if abs(self._share(part)) >= ROUNDING}
        if self._change["comparison"] == NEW or not self._change["orders"]:
            return ""
        phrases = []
        for effect, words in _EFFECTS.items():
            if effect in effects:
                figure = f"{effect.replace(' ', '_')}_effect"
                self.figures[figure] = effects[effect]
                phrases.append(f"{{{figure}:change}} from {words}")
        told = listed(phrases)
        if effects.keys().isdisjoint({ORDER_COUNT, ORDER_SIZE}):
            return f"It divides into {told}." if len(phrases) > 1 else f"That is {told}."
        usual = "a usual " * (self._change["comparison"] == USUAL)
        return f"It had {{orders:count:order}} against {usual}{{earlier_orders:,.0f}}: {told}."
