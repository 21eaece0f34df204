"""Do the evals, together, follow each journey from trigger to outcome?"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from gatebook.intent import rules
from gatebook.intent.reading.spec import Spec
from gatebook.intent.scoring import words
from gatebook.intent.scoring.flags import Dimension, Flag
from gatebook.intent.scoring.samples import Sample, everyday_terms, is_literal

_STEP_END = re.compile(r"[.!?;:] | ?(?:\u2192|->|=>) ?| \| |,? (?:and )?then |,? and |, ")
# A gap is a warning, and should not fail a set alone. Among paraphrases it may be no gap at all.
_MISSING_COST, _GAP_COST, _DOUBT_COST = 3, 2, 1
_MOST_USES = 200


def check(spec: Spec, samples: Sequence[Sample]) -> Iterator[Flag]:
    tellers: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        # Under "anti-patterns" only its own words count: a quotation there follows nothing.
        for term in sample.terms.union(*(statement.own for statement in sample.statements)):
            tellers[term].append(sample)
    told, everyday, is_sure = set(tellers), everyday_terms(spec), is_literal(samples)
    known = told.union(*(sample.asked for sample in samples))
    for journey in spec.journeys:
        text = journey.body or journey.text
        whole = words.topic(text)
        missed = [
            step
            for step in _STEP_END.split(text)
            if len(step.split()) > 2
            and len(topic := words.specific(words.split(step))) >= 2
            and (
                not _is_reached(topic - everyday or topic, tellers)
                or (is_sure and _is_new(step, everyday, known))
            )
        ]
        quote = words.quote(journey.name.rstrip(":") or text)
        if whole and words.share(whole, told) < 0.35:
            message, cost = f"no eval follows the journey {quote}", _MISSING_COST
        elif missed:
            message, cost = f"no eval reaches the journey's step {words.quote(missed[0])}", _GAP_COST
        else:
            continue
        key = " ".join(words.split(text)[:20])
        finding = rules.JOURNEY_GAP.finding(spec.path, journey.line, message, key=key)
        yield Flag(finding, Dimension.JOURNEYS, cost if is_sure else _DOUBT_COST, key)


def _is_reached(step: set[str], tellers: Mapping[str, Sequence[Sample]]) -> bool:
    """By one eval: a step's words strewn over the whole set are chance."""
    hits = Counter(sample for term in step for sample in tellers.get(term, ())[:_MOST_USES])
    return max(hits.values(), default=0) >= 0.25 * len(step)


def _is_new(step: str, everyday: set[str], known: set[str]) -> bool:
    """Its first telling word, usually the verb, and half of the rest are in no eval and no criterion."""
    terms = [term for word in words.split(step) for term in words.specific([word]) - everyday]
    return bool(terms) and terms[0] not in known and words.share(set(terms), known) <= 0.5
