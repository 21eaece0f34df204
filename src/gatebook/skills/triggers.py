"""Does a description say when to use its skill?"""

import re

_USE = (
    r"(?:us(?:e[ds]?|eful)|appl(?:y|ie[sd]|icable)|invoked?|activate[ds]?|load(?:ed|s)?|call(?:ed)?|runs?"
    r"|consult|reach for)"
)
_IT = r"(?: (?:this|the) (?:skill|tool)| this| it| me)?(?: (?:only|\w+ly|first|always))?"
_CLAUSES = (
    rf"{_USE}{_IT},? (?:if|before|after|during|while|once|any ?time|every time|each time)\b",
    rf"(?:used?|useful|invoked?|activate[ds]?|applicable){_IT} (?:for|to|on|at|in|with|as)\b",
    r"(?:apply|applies|applied)(?: \w+ly)? (?:to|for)\b",
    r"(?:best|ideal|preferred|recommended|intended|suited|suitable) for\b",
    r"(?:triggers?|triggered|trigger (?:words|phrases|keywords|terms))(?: ?[:—]| -| (?:on|by|if|for"
    r"|with|include|includes|are)\b)",
    r"use cases ?:|always (?:use|run|invoke|apply|load)\b",
    r"when(?:ever)?\b(?! (?:possible|needed|necessary|available|done)\b)",
    r"if (?:(?:the|a|an|any) )?(?:users?|you|someone|agent)\b",
    r"(?:before|after) \w{2,}ing\b",
    # "When" and "use for" in other languages that part words with spaces.
    r"(?:wenn|sobald|lorsqu|quand|cuando|quando|wanneer|когда|коли|gdy|kiedy|när|ketika|khi)\b",
    r"(?:lorsque|utili[sz]e[rz]? pour|[uú]s[ae](?:r|l[oa])? para|verwenden (?:für|bei)|используй)",
)
_SPACED = re.compile(rf"\b(?:{'|'.join(_CLAUSES)})|(?:^|[.!?] )if ")
# Chinese, Japanese and Korean. Left uncompiled, since few runs need it.
_UNSPACED = (
    r"[当當][^。]{1,80}[时時]|[时時][,，]?(?:使用|调用|調用)|[用适適][于於]|[适適]用|触发|觸發|使用[场場]景"  # noqa: RUF001
    r"|場合|とき|[時際]に|トリガー|때|경우|트리거"
)
# Such a clause says when not to use the skill, which is not the same thing.
_NEGATED = re.compile(r"\b(?:do not|don't|never|not) (?:be )?(?:use|trigger|invoke|apply)[^.;]*+")


def has_trigger(description: str) -> bool:
    text = _NEGATED.sub("", " ".join(description.lower().replace("*", "").split()))
    return bool(_SPACED.search(text) or (not text.isascii() and re.search(_UNSPACED, text)))
