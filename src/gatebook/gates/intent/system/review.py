"""A spec and its evals, held against the system spec."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gatebook.gates.intent.reading.evals import Eval
from gatebook.gates.intent.reading.spec import Spec
from gatebook.gates.intent.settings import IntentSettings
from gatebook.gates.intent.system import amends, layout
from gatebook.gates.intent.system.amends import Amendment
from gatebook.gates.intent.system.behaviours import Behaviour
from gatebook.git.tree import Tree
from gatebook.model import Finding


@dataclass(frozen=True)
class SystemReview:
    findings: Sequence[Finding] = ()
    # For the scorecard's keys `system_spec_conflicts`, all of which block, and `regression_signals`.
    conflicts: Sequence[Mapping[str, object]] = ()
    regression_signals: Sequence[Mapping[str, object]] = ()
    # An entry that names no behaviour has a `problem`.
    amended: Sequence[Amendment] = ()
    # All that apply to the spec: those of its domain, less its own.
    behaviours: Sequence[Behaviour] = ()
    inputs: Sequence[str] = ()


def review(tree: Tree, spec: Spec, evals: Sequence[Eval], settings: IntentSettings) -> SystemReview:
    system = layout.read(tree, settings.spec_dir, list(filter(None, [spec.word("domain")])))
    behaviours = [each for page in system.pages for each in page.behaviours]
    return SystemReview(system.faults, (), (), list(amends.find(spec, system)), behaviours, system.inputs)
