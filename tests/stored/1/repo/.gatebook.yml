ledgers:
  - path: logs/*.jsonl
    archive: logs/old/*.jsonl
skills: {profile: sep2640}
intent: {threshold: 7}
outcomes: {blockers: [flaky-ci]}
predictions: {proof: required}
judges: {anchor_floor: 0.92}
rules: {skills/unknown-field: off}
exclude: [vendor/]
