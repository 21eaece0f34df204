"""What an entry of target.md says about a surface or a piece of hidden conditioning."""

import re
from bisect import bisect_right
from collections import defaultdict
from itertools import pairwise

from gatebook.judges.target_parts import CONDITIONING, Entry, Target


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_CAPTURED = _words(r"captured")
_EXPOSED = _words(
    r"exposed?|captured|surfaced|(?:shown|visible|given) to the judge|surfaces/\S*|as a surface"
)
_UNJUDGEABLE = _words(
    r"un-?(?:judge?able|judged|gradable|scored)|out of scope"
    r"|(?:cannot|can['\u2019]t|not|never|\w+n['\u2019]t|unable to)(?: \w+)? "
    r"(?:judge|judge?able|judged|graded?|scored?|assess|assessed|evaluated?)"
)
_ABSENT = _words(
    r"(?:none|nothing)(?! (?:of|is|are)\b)|n/a|not (?:used|applicable)|there (?:is|are) no(?:ne)?"
    r"|deterministic"
)
_NO_SUCH = _words(
    r"(?:^|has |uses |makes )no (?:hidden|tools?|retrieval|chain|reasoning|sampling|memory)"
    r"|(?:does not|doesn't|never) (?:uses?|calls?) (?:any )?(?:tools|retrieval)"
    r"|temperature\W{1,3}(?:is )?0(?!\.\d*[1-9])"
)
_DENIAL = _words(
    r"not|never|no|none?|un|nothing|cannot|neither|nor|\w+n['\u2019]t|(?:to|will|should) be|todo|until|once"
)
_UNDECLARED = _words(r"neither|nor|todo|(?:(?:not|never)(?: yet)?(?: been)?|to be) (?:declared|marked)")
_WHOLE_LIST = _words(r"these|them|the above")
_FURTHER_ITEM = re.compile(r"; (?=([\w -]{3,30}):)")
_DENIED_AFTER = re.compile(r"\W{0,3}(?:no|false)\s*(?:$|[|,.;)])", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;|(]|\. | but | so ")
_KINDS = _words(r"hidden|thought|reasoning|tools?|retrieval|sampling|temperature|random\w*|memory")
_DATASET = _words(r"data ?set|same path|case a")
_NAME = re.compile(r"[\w.<>{}*/\u2026-]+")
_FILE = re.compile(r"(?:.*/)?surfaces/.+|.*[\w>}*]{2}\.[a-zA-Z]\w{1,7}|.*/.*\.[a-zA-Z]\w{0,7}")
_TOPIC_END = re.compile(r":|\||\(|\. | [-\u2013\u2014]+ | (?:is|are) ")
_LONGEST_TITLE = 4
_FILLER = {"the", "and", "its", "agent", "any", "for", "from", "with"}


def is_captured(entry: Entry) -> bool:
    return _is_marked(_CAPTURED, entry)


def is_exposed(entry: Entry) -> bool:
    """An entry that is also unjudgeable promises the judge nothing."""
    return _is_marked(_EXPOSED, entry) and not _UNJUDGEABLE.search(entry.text)


def is_dataset(entry: Entry) -> bool:
    return bool(_DATASET.search(entry.text))


def names_conditioning(entry: Entry) -> bool:
    return bool(_KINDS.search(topic(entry)))


class RuledOut:
    """Holds each entry that is said not to exist, or is declared unjudgeable: in it, near it or by name."""

    def __init__(self, target: Target) -> None:
        self._prose = [each for each in target.parts.get(CONDITIONING, ()) if not each.is_listed]
        self._closing = {each.line for each in self._prose if _declares_list(each)}
        # For each word, the lines that have it and declare something unjudgeable.
        self._declaring: dict[str, set[int]] = defaultdict(set)
        for entry in filter(_declares, target.entries):
            for stem in _stems(entry.text):
                self._declaring[stem].add(entry.line)

    def __contains__(self, entry: Entry) -> bool:
        said = entry.text[len(topic(entry)) :].lstrip(" :|(.-\u2013\u2014")
        if _ABSENT.match(entry.text) or _ABSENT.match(said) or _NO_SUCH.search(entry.text):
            return True
        return _declares(entry) or self._is_declared_below(entry) or self._is_declared_by_name(entry)

    def _is_declared_below(self, entry: Entry) -> bool:
        place = bisect_right(self._prose, entry.line, key=lambda each: each.line)
        below = self._prose[place : place + 1] if entry.is_listed else []
        return any(each.line in self._closing and each.lead == entry.lead for each in below)

    def _is_declared_by_name(self, entry: Entry) -> bool:
        places = [self._declaring[stem] for stem in _stems(topic(entry))]
        others = (line for line in min(places, key=len, default=set[int]()) if line != entry.line)
        return any(all(line in lines for lines in places) for line in others)


def separated(entry: Entry) -> list[Entry]:
    """An entry may settle one thing, and then bring up another."""
    cuts = [found.end() for found in _FURTHER_ITEM.finditer(entry.text) if _KINDS.search(found[1])]
    if cuts and any(_affirms(mark, entry.text[: cuts[0]], _UNDECLARED) for mark in (_UNJUDGEABLE, _ABSENT)):
        return [entry._replace(text=entry.text[start:end]) for start, end in pairwise((0, *cuts, None))]
    sentences = [] if entry.is_listed else entry.text.split(". ")
    marked = [n for n, each in enumerate(sentences, 1) if _UNJUDGEABLE.search(each) or _EXPOSED.search(each)]
    if not marked:
        return [entry]
    settled, rest = ". ".join(sentences[: marked[-1]]), sentences[marked[-1] :]
    further = [each for each in rest if _stems(" ".join(_KINDS.findall(each))) - _stems(settled)]
    return [entry._replace(text=text) for text in (settled, *further)]


def topic(entry: Entry) -> str:
    return _TOPIC_END.split(entry.text, maxsplit=1)[0].rstrip(" .") or entry.text


def file_names(entry: Entry) -> list[str]:
    names = (word.rstrip(".") for word in _NAME.findall(entry.text) if len(word) < 300)
    scripts = ("parity_test.sh", "capture.json", "evaluator.md")
    return [name for name in names if _FILE.fullmatch(name) and not name.endswith(scripts)]


def _is_marked(mark: re.Pattern[str], entry: Entry) -> bool:
    """In its own words, or else by a short title such as "Captured:" over its list."""
    if mark.search(entry.text) or not entry.is_listed or len(entry.lead.split()) > _LONGEST_TITLE:
        return _affirms(mark, entry.text)
    return _affirms(mark, entry.lead) and not _UNJUDGEABLE.search(entry.lead)


def _declares_list(entry: Entry) -> bool:
    """As "The rubric cannot judge any of these." does, right after the list."""
    if entry.text.endswith(":") or _affirms(_EXPOSED, entry.text):
        return False
    return bool(_WHOLE_LIST.search(entry.text)) and _declares(entry)


def _declares(entry: Entry) -> bool:
    # "Each is exposed or unjudgeable:" only explains the list.
    above = _UNJUDGEABLE.search(entry.lead) and not _affirms(_EXPOSED, entry.lead)
    return bool(above) or _affirms(_UNJUDGEABLE, entry.text, _UNDECLARED)


def _affirms(mark: re.Pattern[str], text: str, denial: re.Pattern[str] = _DENIAL) -> bool:
    for found in mark.finditer(text):
        before = _CLAUSE_END.split(text[max(0, found.start() - 60) : found.start()])[-1]
        if not denial.search(before) and not _DENIED_AFTER.match(text, found.end()):
            return True
    return False


def _stems(text: str) -> set[str]:
    return {word[:5].rstrip("s") for word in re.findall(r"\w{3,}", text.casefold()) if word not in _FILLER}
