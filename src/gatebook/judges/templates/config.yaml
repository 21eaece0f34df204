# The prompt names the rubric and the surfaces by path. The criteria belong in evaluator.md.
metric:
  mode: subagent
  subagent:
    prompt: |
      Grade the outputs in {outputs} by the rubric in $folder/evaluator.md.
      What the agent saw is in $folder/surfaces/.
      Answer with {"score": <from 0 to 1>, "feedback": "<each error, and the surface that shows it>"}.
