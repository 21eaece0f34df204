ledgers:
  - path: logs/refunds.jsonl
    schema: schemas/refund.json
    unique: id
    archive: logs/archive/*.jsonl

skills:
  profile: sep2640

intent:
  threshold: 7
