schema: 1
verdict: pass
mode: range
base: "0b1e69208d56fccd68deac4f22a0b47b9bbc07a9"
head: e38341748d60a46952328c3ca85e038b1db2dd5a
approval: awaiting
gates:
- ledger
- outcomes
- predictions
- policy
tool:
  name: gatebook
  version: "0.1.0"
time: "2026-03-04T10:00:00Z"
paths: []
landed: false
rewritten: false
index: null
merging: []
policy: sha256:fa56a4be6875471559a514d5fd837bf819b065176b7953cd4ef823f217475688
inputs:
  ".gatebook/calibration.jsonl": "59220a2019b5b9c7d240b5b89aa790ea16c62858"
  ".gatebook/effectiveness.jsonl": e8669cce0598f4661e3ee59fd496a2ec9d22ccc3
  ".gatebook/predictions.jsonl": c43c8fd8e19ffaaf342a93fd0ede12d9066bd812
  ".gatebook/reflections.jsonl": c54767afa9375f64ccea50fdb4a9ea8f38a00710
  ".gatebook/waivers.jsonl": efff42ba0ed487b6bc8593418034a87f91298b97
  logs/events.jsonl: "97bdb8c13a1274d148e1e6117cbfbe6a93e97bc8"
results:
- gate: ledger
  subject: ".gatebook/calibration.jsonl"
  status: pass
  label: null
  metrics:
    lines: 1
    commits: 1
  before: null
  findings: []
  tables: []
- gate: ledger
  subject: ".gatebook/effectiveness.jsonl"
  status: pass
  label: null
  metrics:
    lines: 1
    commits: 1
  before: null
  findings: []
  tables: []
- gate: ledger
  subject: ".gatebook/reflections.jsonl"
  status: pass
  label: null
  metrics:
    lines: 1
    commits: 1
  before: null
  findings: []
  tables: []
- gate: ledger
  subject: ".gatebook/waivers.jsonl"
  status: pass
  label: null
  metrics:
    lines: 1
    commits: 1
  before: null
  findings: []
  tables: []
- gate: ledger
  subject: logs/events.jsonl
  status: overridden
  label: null
  metrics:
    lines: 1
    commits: 1
  before: null
  findings:
  - rule: ledger/row-edited
    severity: error
    state: waived
    path: logs/events.jsonl
    line: 1
    commit: e38341748d60a46952328c3ca85e038b1db2dd5a
    message: 'this row was edited: `key` changed'
    hint: The reason is in .gatebook/waivers.jsonl.
  tables: []
- gate: outcomes
  subject: ".gatebook/effectiveness.jsonl"
  status: pass
  label: null
  metrics:
    added: 1
    success: 1
    partial: 0
    failed: 0
    unearned: 0
    invalid: 0
    patterns: 0
  before: null
  findings: []
  tables:
  - title: Outcomes added
    columns:
    - Agent
    - Task
    - Outcome
    - Confidence
    - Blockers
    rows:
    - - developer
      - Export orders
      - success
      - "9"
      - ""
    omitted: 0
- gate: predictions
  subject: ".gatebook/calibration.jsonl"
  status: pass
  label: null
  metrics:
    new_rows: 1
    proven: 1
    unproven: 0
    flagged: 1
    estimation_accuracy: 0.11
    prediction_quality: null
    decision_quality: 0.5
    overall: 0.31
  before: null
  findings: []
  tables:
  - title: Predicted and actual
    columns:
    - Task
    - Agent
    - Predicted → actual
    - Estimation
    - Prediction (self-reported)
    - Decision
    - Overall
    - Flags
    - Proof
    rows:
    - - export
      - developer
      - files 1 → 9
      - "0.11"
      - not given
      - "0.50"
      - "0.31"
      - high-miss, estimation-miss
      - proven
    omitted: 0
- gate: policy
  subject: ".gatebook/waivers.jsonl"
  status: pass
  label: null
  metrics: {}
  before: null
  findings:
  - rule: policy/waiver-added
    severity: warning
    state: new
    path: ".gatebook/waivers.jsonl"
    line: 1
    commit: null
    message: '`ledger/row-edited` is waived for `logs/events.jsonl`: The row held a key.'
    hint: Read the reason, and the findings that are marked as waived.
  tables: []
