"""What a clause claims: its terms, whether it is negated, and its amounts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gatebook.intent.scoring import words
from gatebook.intent.system import clauses, quantities
from gatebook.intent.system.quantities import COUNT, Quantity

_NEGATIONS = ("not", "never", "no", "none", "nobody", "neither")
# Small words that make two statements be about different cases.
_LIMITS = frozenset(
    """without only unless until before after over under atmost atleast other others another own again yet
    except some more less outside off""".split()  # noqa: SIM905
)
_RELATIONS = ("after", "within", "atmost", "atleast", "over", "under", "every", "before", "for")
_LABELS = ("tier", "level", "gate", "phase", "step", "version", "stage", "plan")
_FILLERS = ("automatically", "simply", "exactly", "anymore", "currently", "actually")
_PRONOUNS = ("it", "they", "he", "she")
_BACK_REFERENCES = (*_PRONOUNS, "the", "this", "that", "these", "those", "their", "its", "his", "her")
_AUXILIARIES = ("is", "are", "can", "does", "do", "must", "shall", "will", "may", "never")


@dataclass(frozen=True)
class Amount:
    quantity: Quantity
    # `after`, `atmost` and the like, which make a rule of it. Without one it may be a mere example.
    relation: str
    # The term before it, and the terms that it counts.
    anchor: str
    counted: frozenset[str]
    # It says which case is meant, as in `a file of 5 MB is accepted`.
    is_case: bool


@dataclass
class Statement:
    sentence: str
    terms: list[str] = field(default_factory=list)
    # Terms that stand side by side, as in a compound noun.
    pairs: set[tuple[str, str]] = field(default_factory=set)
    limits: set[str] = field(default_factory=set)
    amounts: list[Amount] = field(default_factory=list)
    negations: int = 0
    # The terms, limits and numbers of its `when` or `if`.
    condition: frozenset[str] = frozenset()
    # It says `always` or `never`, and so allows no special case.
    is_absolute: bool = False
    # It says `never` or `does not`, where `has not` would tell of one moment.
    is_flat_denial: bool = False
    # It opens with `the` or a pronoun, and so may mean one case that was set up before.
    refers_back: bool = False

    @property
    def is_negated(self) -> bool:
        return self.negations % 2 == 1


def read(text: str) -> Iterator[Statement]:
    subject: Sequence[str] = ()
    for clause in clauses.split(text):
        tokens = clause.tokens
        if tokens[0] in _PRONOUNS or tokens[0] in _AUXILIARIES:
            tokens = (*subject, *tokens)
        else:
            verb = next((at for at, token in enumerate(tokens) if token in _AUXILIARIES), len(tokens))
            subject = [token for token in tokens[:verb] if token not in _NEGATIONS]
        statement, condition = _parsed(tokens, clause.sentence), _parsed(clause.condition, "")
        numbers = (f"{each.quantity.value} {each.quantity.kind}" for each in condition.amounts)
        negation = ["not"] if condition.is_negated else []
        statement.condition = frozenset((*condition.terms, *condition.limits, *numbers, *negation))
        statement.is_absolute = "always" in tokens or "never" in tokens
        statement.is_flat_denial = statement.is_negated and not {"never", "does", "do"}.isdisjoint(tokens)
        statement.refers_back = clause.tokens[0] in _BACK_REFERENCES
        yield statement


def _parsed(tokens: Sequence[str], sentence: str) -> Statement:
    statement = Statement(sentence)
    position, neighbour = 0, ""
    while position < len(tokens):
        token, term = tokens[position], ""
        before = tokens[max(position - 4, 0) : position]
        found = quantities.read(tokens, position)
        if found and not _is_name(found[0], neighbour, len(statement.terms)):
            quantity, position = found
            anchor = statement.terms[-1] if statement.terms else ""
            statement.amounts.append(_amount(quantity, before, tokens[position:], anchor))
            neighbour = ""
            continue
        if token in _LIMITS or (token in _NEGATIONS and _describes_a_case(before)):
            statement.limits.add(token)
        elif token in _NEGATIONS:
            statement.negations += 1
        elif (words.is_content(token) or (neighbour and len(token) == 1 and token != "a")) and (
            token not in _FILLERS
        ):
            term = words.term(token)
            statement.terms.append(term)
            statement.pairs |= {(neighbour, term)} if neighbour else set()
        position, neighbour = position + 1, term
    return statement


def _is_name(quantity: Quantity, neighbour: str, terms_before: int) -> bool:
    """`Error 404` and `a tier 3 account` name things; `shows 20 results` counts them."""
    is_label = terms_before == 1 or neighbour in map(words.term, _LABELS)
    return quantity.kind == COUNT and bool(neighbour) and is_label


def _amount(quantity: Quantity, before: Sequence[str], rest: Sequence[str], anchor: str) -> Amount:
    relation = next((word for word in reversed(before[-2:]) if word in _RELATIONS), "")
    if not relation and quantity.kind == "time" and "after" in rest[:1]:
        relation = "after"
    counted = _counted(rest[:3]) if quantity.kind == COUNT else frozenset()
    is_in_subject = not anchor or any(token in _AUXILIARIES for token in rest)
    return Amount(quantity, relation, anchor, counted, is_in_subject and relation in ("", "for"))


def _counted(following: Sequence[str]) -> frozenset[str]:
    end = next((at for at, token in enumerate(following) if not words.is_content(token)), len(following))
    return frozenset(map(words.term, following[:end]))


def _describes_a_case(before: Sequence[str]) -> bool:
    """In `members who are not verified` and `a cart with no items`, the claim is not what is negated."""
    opener = next((token for token in reversed(before) if token not in (*_AUXILIARIES, "has", "have")), "")
    return opener in ("who", "that", "which", "with") or "whose" in before
