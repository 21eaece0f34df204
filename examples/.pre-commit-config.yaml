repos:
  - repo: https://github.com/your-org/gatebook
    rev: v0.1.0
    hooks:
      - id: gatebook
