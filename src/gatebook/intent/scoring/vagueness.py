"""Statements that praise or blame, and report nothing."""

import re

from gatebook.intent.scoring import words
from gatebook.intent.scoring.samples import Sample, Statement

# Code, a quotation, or a name in mid-sentence.
_PARTICULAR = re.compile(r"`[^`]+`|[\"\u201c][^\"\u201d]+[\"\u201d]|(?<=[a-z,] )[A-Z][a-z]+")


def only_judges(statement: Statement, sample: Sample) -> bool:
    """Judgments such as "helpful" or "easy", with hardly more details of its own than judgments."""
    judgments = sum(word in words.JUDGING for word in statement.words)
    if not judgments:
        return False
    details = statement.terms - words.GENERIC - words.PADDING - sample.asked
    particulars = words.terms(words.split(" ".join(_PARTICULAR.findall(statement.passage.text))))
    if any(word.isdigit() and word in details for word in statement.words) or details & particulars:
        return False
    # The spec's own words put it on topic, but count for less than something new.
    return len(details) - len(details & sample.spec_terms) / 2 <= 1.5 * judgments
