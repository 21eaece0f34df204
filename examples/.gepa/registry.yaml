agents:
  support:
    trust: medium
    agent_model: reply.py
    judge_model: "command:rule_judge.py"
