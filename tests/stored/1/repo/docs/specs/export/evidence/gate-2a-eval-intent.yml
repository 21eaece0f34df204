gate: eval-intent
schema: 1
spec_id: export
timestamp: "2026-12-25T15:34:05Z"
scorer: gatebook-offline
model: null
digest: sha256:7e638fc21bd0f74df54bb71dd38d39f923cd88b840b054df9c201deeac78fe02
eval_files_evaluated:
- docs/specs/export/evals/ac-1.md
ac_count: 1
dimensions:
  intent_coverage: 1
  anti_pattern_detection: null
  journey_completeness: null
  implementation_independence: 8
weights:
  intent_coverage: 0.6
  implementation_independence: 0.4
overall: 3.8
threshold: 7.0
per_dimension_minimum: 4
result: override-pass
system_spec_conflicts: []
regression_signals: []
flags:
  blocking:
  - 'evals/ac-1.md:1: the eval names nothing to observe: "It works as expected" (intent/vague-eval)'
  - 'spec.md:1: the evals score 3.8, under the threshold of 7 (intent/low-score)'
  - 'spec.md:1: `intent_coverage` is 1, under the minimum of 4 (intent/low-score)'
  recommended: []
  advisory: []
reasoning:
  intent_coverage: 'Findings on 1 of 1 criteria: intent/vague-eval.'
  anti_pattern_detection: 'Not scored: the spec has no anti-patterns that can be compared with its evals.'
  journey_completeness: 'Not scored: the spec has no journeys that can be compared with its evals.'
  implementation_independence: Findings on 0 of 1 criteria.
override:
  overridden: true
  justification: The evals follow with the next spec.
  overridden_by: Test
  override_date: "2026-12-25"
  digest: sha256:7e638fc21bd0f74df54bb71dd38d39f923cd88b840b054df9c201deeac78fe02
