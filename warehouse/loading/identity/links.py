"""Which supplier names stand for one firm, judged by their words and by how the other names use those words."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from rapidfuzz.distance import OSA

from .parsing import Parsed, parse, starred_prefix
from .words import KINDS, OUTLETS, PROCESSORS, commonness

# On the Zipf scale. A name of one word must be rarer than this to stand for one firm; a chain's may be commoner.
RARE, CHAIN_RARE = 3.7, 4.3
# What a name of several words must tell: the sum over its words of how far each is from being everywhere.
EVERYWHERE, TELLING = 7.0, 5.0
# A short prefix with a star that stands before this many names is a payment processor's.
PROCESSED_NAMES = 6
CHAIN_STORES = 3
SHORTEST_CUT, SHORTEST_TYPO = 12, 12
NEIGHBOURS = 4
_GLUED = re.compile(r"([^\W\d]{5,})\d{4,}")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "æ": "ae"})

Words = tuple[str, ...]


@dataclass(frozen=True)
class Link:
    name: str
    to: str
    evidence: str
    is_sure: bool = True


@dataclass
class Linked:
    links: list[Link]
    parsed: dict[str, Parsed]
    stems: dict[str, Words] = field(default_factory=dict)
    """For the names of a chain that is never written bare, its own name."""
    processors: list[str] = field(default_factory=list)
    """Those that were learned from the names."""


def link_names(names: Sequence[str], given: Collection[str] = (), earlier: Linked | None = None) -> Linked:
    """The `given` ones are the user's: others may be linked to them, where they are bare, but never they to others."""
    learned = _learned_processors(names)
    known = earlier.parsed if earlier and earlier.processors == learned else {}
    processors = PROCESSORS.union(learned)
    parsed = {name: found for name in names if (found := known.get(name) or parse(name, processors)).words}
    parsed = {
        name: parsed[name]
        for name in sorted(parsed, key=lambda name: name not in given)
        if name not in given or not parsed[name].wrapper
    }
    index = _Index(parsed)
    linked = Linked([], parsed, processors=learned)
    for first, *others in index.spellings.values():
        linked.links += [
            Link(name, first, parsed[name].wrapper or parsed[first].wrapper or "spelling") for name in others
        ]
    for key, target, evidence, is_sure in (
        *index.longer_names(),
        *index.cut_names(),
        *index.other_names(),
        *index.typos(),
        *index.glued_numbers(),
        *index.umlauts(),
    ):
        linked.links.append(Link(index.spellings[key][0], index.spellings[target][0], evidence, is_sure))
    for stem, keys in index.unnamed_chains():
        first, *others = sorted(keys, key=lambda key: index.spellings[key][0] in given)
        linked.links += [
            Link(index.spellings[key][0], index.spellings[first][0], "a chain's name") for key in others
        ]
        linked.stems[index.spellings[first][0]] = stem
    linked.links = [link for link in linked.links if link.name not in given]
    return linked


def _learned_processors(names: Sequence[str]) -> list[str]:
    starred = defaultdict(list)
    for name in names:
        if prefix := starred_prefix(name):
            starred[prefix].append(name)
    return sorted(prefix for prefix, own in starred.items() if _is_processor(prefix, own))


def _is_processor(prefix: str, names: Sequence[str]) -> bool:
    """A merchant that stars its own name follows it with references, or with a few products over and over."""
    rests = [name.partition("*")[2].casefold().split()[:1] for name in names]
    words = {rest[0] for rest in rests if rest and rest[0].isalpha()}
    return len(prefix) <= 3 and len(words) >= max(PROCESSED_NAMES, len(rests) / 2)


_Pair = tuple[str, str, str, bool]
"""A key, the key that it belongs with, the evidence, and whether that is enough."""


class _Index:
    """Names by their key, which ignores spaces."""

    def __init__(self, parsed: dict[str, Parsed]) -> None:
        self.parsed = parsed
        self.spellings: dict[str, list[str]] = defaultdict(list)
        self.words: dict[str, Words] = {}
        for name, found in parsed.items():
            self.spellings[key := found.key].append(name)
            self.words[key] = max(found.words, self.words.get(key, ()), key=len)
        self.keys = sorted(self.spellings)
        self.leading = Counter(words[0] for words in self.words.values())
        self.trailing = Counter(word for words in self.words.values() for word in set(words[1:]) - {words[0]})
        self.stores = Counter(
            found.words[0]
            for found in parsed.values()
            if found.is_numbered and {*found.words[1:2]} <= OUTLETS
        )
        self.registered = sorted({found.key for found in parsed.values() if found.is_registered})

    def longer_names(self) -> Iterator[_Pair]:
        """`Hays` and `Hays Recruitment`; but not `Premier` and `Premier Inn`."""
        for key, words in self.words.items():
            for length in range(1, len(words)):
                if (stem := self._written_out(words[:length])) in self.words and stem != key:
                    is_sure = self._is_telling(words[:length], words[length:]) and not self._may_be_a_sister(
                        key, stem, words[length:]
                    )
                    yield key, stem, "the same name, with more after it", is_sure
                    if is_sure:
                        break
            if (full := self._written_out(words)) != key and full in self.words:
                yield key, full, "abbreviation", True

    def cut_names(self) -> Iterator[_Pair]:
        """A name that stops in the middle of a word, where all that it could go on as agree."""
        for place, key in enumerate(self.keys[:-1]):
            if len(key) < SHORTEST_CUT or not self.keys[place + 1].startswith(key) or key[-1].isdigit():
                continue
            longer = list(
                takewhile(lambda other, key=key: other.startswith(key), self.keys[place + 1 : place + 20])
            )
            is_whole = all(self.parsed[name].is_registered for name in self.spellings[key])
            if not is_whole and not _ends_a_word(len(key), self.words[longer[0]]):
                yield key, longer[0], "cut short", all(other.startswith(longer[0]) for other in longer)

    def other_names(self) -> Iterator[_Pair]:
        """`Acme Ltd t/a Bolt` ties both names together. So does `Bolt Acme Ltd`, where each is known alone."""
        for found in self.parsed.values():
            for other in found.others:
                if (key := "".join(other)) in self.words and key != found.key and self._is_telling(other, ()):
                    yield found.key, key, "trading name", True
        for key, words in self.words.items():
            for start in range(1, len(words)) if self._registered_as(key)[:1] == [key] else ():
                head, tail = words[:start], words[start:]
                if "".join(tail) in self.words and "".join(head) in self.words:
                    yield (
                        key,
                        "".join(tail),
                        "trading name",
                        self._is_telling(head, ())
                        and self._is_telling(tail, ())
                        and not self._has_branches(head),
                    )

    def typos(self) -> Iterator[_Pair]:
        """Names that differ in one word: by a slip, a plural, or an abbreviation. Sorting from both ends finds them."""
        for ordered in (self.keys, sorted(self.keys, key=lambda key: key[::-1])):
            for place, key in enumerate(ordered):
                for other in ordered[place + 1 : place + 1 + NEIGHBOURS] if len(key) >= SHORTEST_TYPO else ():
                    ours, theirs = self.words[key], self.words[other]
                    if len(ours) == len(theirs) > 1 and (ours[0] == theirs[0] or ours[-1] == theirs[-1]):
                        differing = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
                        if len(differing) == 1 and _is_respelt(*differing[0], is_first=ours[0] != theirs[0]):
                            same = tuple(word for word in ours if word in theirs)
                            yield key, other, "one word respelt", _information(same) >= TELLING - 1

    def glued_numbers(self) -> Iterator[_Pair]:
        """`Drogasil2291`, where `Drogasil` is known. Otherwise it may be a code, like `VEND0001`."""
        for key, words in self.words.items():
            if (found := _GLUED.fullmatch(words[0])) and (
                stem := self._written_out((found[1],))
            ) in self.words:
                yield key, stem, "store number or reference", self._is_telling((stem,), ())

    def umlauts(self) -> Iterator[_Pair]:
        """Card terminals write `Müller` as `MUELLER`."""
        for name, found in self.parsed.items():
            key = found.key if name.isascii() else parse(name.lower().translate(_UMLAUTS)).key
            if key != found.key and key in self.words and _UMLAUTS.keys() & map(ord, name.lower()):
                yield found.key, key, "spelling", True

    def unnamed_chains(self) -> Iterator[tuple[Words, list[str]]]:
        """`Tesco Stores 5504` and `Tesco PFS 4203` share a rare word, which several numbered stores begin with."""
        for word in self.stores:
            if self._has_stores(word) and word not in self.words and self._is_telling((word,), ()):
                rest = self.keys[bisect_left(self.keys, word) : bisect_left(self.keys, word + chr(0x10FFFF))]
                keys = [key for key in rest if self.words[key][0] == word]
                if len(keys) > 1:
                    yield (word,), keys

    def _registered_as(self, key: str) -> list[str]:
        rest = self.registered[(place := bisect_left(self.registered, key)) : place + 20]
        return [other for other in rest if other.startswith(key)]

    def _may_be_a_sister(self, key: str, stem: str, rest: Words) -> bool:
        """`Acme Advisory Ltd` beside `Acme Ltd` or `Acme Legal Ltd` is a company of its own, in the same group."""
        if {*rest} <= OUTLETS or not self._registered_as(key):
            return False
        return not all(
            other != stem and (other.startswith(key) or key.startswith(other))
            for other in self._registered_as(stem)
        )

    def _is_telling(self, stem: Words, rest: Words) -> bool:
        """Whether two firms would hardly both begin so, where one goes on with `rest`."""
        if stem[-1] in KINDS and len(stem) == 1:
            return False
        is_outlet = bool(rest) and rest[0] in OUTLETS
        own = tuple(word for word in stem if word not in OUTLETS) if stem[1:] else stem
        if len(own) > 1:
            return is_outlet or _information(stem) >= TELLING
        word = stem[0]
        if rest and not (is_outlet or stem[1:] or self._is_chain(word)):
            return False
        # A place, a trade or a surname also comes later in names. A firm's own word comes first.
        is_own = len(word) > 2 and self.trailing[word] <= self.leading[word] / 3
        limit = EVERYWHERE if is_outlet or stem[1:] else CHAIN_RARE if self._has_stores(word) else RARE
        is_numbered = bool(rest) and rest[0].isdigit() and self.stores[word] >= CHAIN_STORES
        return is_own and (commonness(word) < min(limit, CHAIN_RARE + 0.5) or is_numbered)

    def _has_stores(self, word: str) -> bool:
        """Several numbered stores, or one beside several branches that go by their places."""
        return self.stores[word] >= (1 if self.leading[word] >= CHAIN_STORES else CHAIN_STORES)

    def _has_branches(self, name: Words) -> bool:
        return len(name) == 1 and self.leading[name[0]] > CHAIN_STORES

    def _is_chain(self, word: str) -> bool:
        """`Acme` and `Acme Tools` alone may be two firms. A numbered store or further branches make them one."""
        return self.stores[word] > 0 or self.leading[word] >= CHAIN_STORES

    @cached_property
    def _by_skeleton(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for word in self.leading.keys() & self.words.keys():
            found[_skeleton(word)].append(word)
        return found

    def _written_out(self, words: Words) -> str:
        """The key of `words`, with `amzn` as `amazon` if that is a known name and no other fits."""
        first = words[0]
        if len(first) < 4 or _skeleton(first) != first or not first.isalpha():
            return "".join(words)
        fitting = [word for word in self._by_skeleton.get(first, ()) if len(word) > len(first) + 1]
        return "".join((fitting[0], *words[1:]) if len(fitting) == 1 else words)


def _information(words: Words) -> float:
    return sum(max(EVERYWHERE - commonness(word), 0) if len(word) > 1 else 0.5 for word in words)


def _ends_a_word(length: int, words: Words) -> bool:
    return any(len("".join(words[:count])) == length for count in range(len(words)))


def _skeleton(word: str) -> str:
    return word[0] + re.sub("[aeiou]", "", word[1:])


def _is_respelt(one: str, other: str, is_first: bool) -> bool:
    short, long = sorted((one, other), key=len)
    if not (short + long).isalpha() or len(short) < 3:
        return False
    if not is_first and (
        long.startswith(short) or short == _skeleton(long) or short == _skeleton(long)[: len(short)]
    ):
        return len(long) <= len(short) + 1 or commonness(short) < RARE + 0.6
    is_slip = len(long) >= 7 and OSA.distance(one, other, score_cutoff=1) <= 1
    return is_slip and min(commonness(one), commonness(other)) < 3
