ledgers:
  - path: logs/refunds.jsonl
    schema: schemas/refund.json
    unique: id
    archive: logs/archive/*.jsonl

records:
  layout: split

skills:
  profile: sep2640

intent:
  threshold: 7
