"""From flags to four dimensions, an overall score and a decision."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from gatebook.intent import rules
from gatebook.intent.scoring.flags import Dimension, Flag
from gatebook.intent.settings import IntentSettings, Weights
from gatebook.model import Finding

# Word overlap cannot show excellence.
OFFLINE_BEST = 8


@dataclass(frozen=True)
class Score:
    # Only the dimensions that apply.
    dimensions: Mapping[Dimension, int]
    weights: Weights

    @property
    def applied_weights(self) -> dict[Dimension, Decimal]:
        return {dimension: self._weight(dimension) / self._total for dimension in self.dimensions}

    @property
    def exact(self) -> Decimal:
        # Dividing last keeps an exact half exact.
        weighted = sum(self._weight(dimension) * value for dimension, value in self.dimensions.items())
        return weighted / self._total

    @property
    def overall(self) -> Decimal:
        return self.exact.quantize(Decimal("0.1"), ROUND_HALF_UP)

    @property
    def _total(self) -> Decimal:
        return sum(map(self._weight, self.dimensions), Decimal(0))

    def _weight(self, dimension: Dimension) -> Decimal:
        return Decimal(getattr(self.weights, dimension))


def tally(flags: Iterable[Flag], units: Mapping[Dimension, int], weights: Weights) -> Score:
    """A dimension loses the mean cost of what it judged, rounded up: one fault always shows."""
    costs: dict[Dimension, dict[str, int]] = {dimension: {} for dimension in units}
    for flag in flags:
        charged = costs[flag.dimension]
        charged[flag.unit] = max(charged.get(flag.unit, 0), flag.cost)
    lost = {dimension: -(-sum(costs[dimension].values()) // count) for dimension, count in units.items()}
    return Score({dimension: max(OFFLINE_BEST - points, 1) for dimension, points in lost.items()}, weights)


def shortfalls(score: Score, settings: IntentSettings, path: str) -> Iterator[Finding]:
    minimum = settings.per_dimension_minimum
    if score.overall < settings.threshold:
        message = f"the evals score {score.overall}, under the threshold of {settings.threshold}"
        yield rules.LOW_SCORE.finding(path, 1, message, hint=_hint(settings.threshold), key="overall")
    for dimension, value in score.dimensions.items():
        if value < minimum:
            message = f"`{dimension}` is {value}, under the minimum of {minimum}"
            yield rules.LOW_SCORE.finding(path, 1, message, hint=_hint(minimum), key=dimension.value)


def _hint(bar: Decimal) -> str | None:
    out_of_reach = (
        f"The offline score is at most {OFFLINE_BEST}, so no evals can reach this. Lower the setting."
    )
    return out_of_reach if bar > OFFLINE_BEST else None
