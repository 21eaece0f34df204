default_install_hook_types: [pre-commit, pre-merge-commit, pre-push]
repos:
  - repo: https://github.com/your-org/gatebook
    rev: v0.2.0
    hooks:
      - id: gatebook
        args: ["--against-default-branch"]
