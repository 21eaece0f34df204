from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatebook.skills.references import references, rough_references
from tests.skills.samples import PATH, findings, skill

AROUND = {
    "skills/refund/references/the policy.md": "",
    "skills/refund/tools/real.py": "",
    "skills/refund/dangling.md": Path("gone.md"),
    "scripts/project.sh": "",
    "docs/billing.md": "",
    "README.md": "",
}


@pytest.mark.parametrize(
    ("body", "name", "line"),
    [
        ("[a](references/gone.md#top)", "references/gone.md", 1),
        ("![a](./chart.png 'Chart')", "chart.png", 1),
        ("text\n[a][1]\n\n[1]: <no such.md>", "no such.md", 2),
        ("[a](README.md)", "README.md", 1),
        ("[a](dangling.md)", "dangling.md", 1),
        ("[a](tools/Real.py)", "tools/Real.py", 1),
        ("[a]({baseDir}/docs/billing.md)", "docs/billing.md", 1),
        ("[a](gone.md) and [b](gone.md)", "gone.md", 1),
        ("Run `python3 -u scripts/gone.py --all`.", "scripts/gone.py", 1),
        ("Run:\npython scripts/gone.py.", "scripts/gone.py", 2),
        ("```bash\nls\n$ ./scripts/gone.sh\n```", "scripts/gone.sh", 3),
        ("- Step\n\n  ```\n  cat a | node tools/gone.mjs\n  ```", "tools/gone.mjs", 4),
        ('`uv run --with rich "${CLAUDE_SKILL_DIR}/gone.py"`', "gone.py", 1),
        ("`cd /tmp && {baseDir}/scripts/project.sh`", "scripts/project.sh", 1),
        ("`cd {baseDir} && python scripts/gone.py`", "scripts/gone.py", 1),
        ("`python skills/refund/gone.py`", "gone.py", 1),
    ],
)
def test_missing(tmp_path, body, name, line):
    found = findings(tmp_path, AROUND | {PATH: skill(body)})
    assert [(f.rule, f.key, f.line) for f in found] == [("skills/missing-file", name, line + 6)]


@pytest.mark.parametrize(
    "body",
    [
        "[a](references/the%20policy.md) [b](<references/the policy.md>)",
        "[c](references/) [d](tools/real.py:3)",
        "[a](https://example.com/a.md) [b](#top) [c](mailto:a@example.com) [d](/a.md)",
        "[a](example.com/a) [b](www.example.eu)",
        "[a](url) [b](path/to/a.md) [c](references/{topic}.md) [d](references/...)",
        "[a](../other/SKILL.md) [b](../../../../a.md) [c](docs/billing.md) [d](.github/ci.yml)",
        "`[a](gone.md)` <!-- [b](gone.md) -->",
        "`python {baseDir}/tools/real.py scripts/input.py`",
        "`python scripts/<name>.py` `python scripts/your_script.py` `python scripts/$NAME.py`",
        "`python manage.py` `node src/index.js` `npx @scope/tool.js` `bash scripts/project.sh`",
        "Write the result to `scripts/new.py`.",
        "```markdown\n[a](gone.md)\nRun `python scripts/gone.py`\n```",
        "````md\n```sh\npython scripts/gone.py\n```\n````",
        "For example:\n\n```sh\npython scripts/gone.py\n```",
        "## Examples\n\nBuild:\n\n```sh\npython scripts/gone.py\n```",
        "```sh\ncd checkout\npython scripts/gone.py\n```",
        "```sh\n# python scripts/gone.py\n```",
    ],
)
def test_not_missing(tmp_path, body):
    assert findings(tmp_path, AROUND | {PATH: skill(body)}) == []


def test_the_hint_offers_a_file_of_the_same_name(tmp_path):
    (finding,) = findings(tmp_path, AROUND | {PATH: skill("Run `python scripts/real.py`.")})
    assert finding.message == "the command names `scripts/real.py`, which is not in the skill"
    assert finding.hint == "If you mean `tools/real.py`, correct the path."


PIECES = [
    "python scripts/a.py",
    "./scripts/b.sh",
    "{baseDir}/c.py",
    "[a](d.md)",
    "[a](e(1).md)",
    "[a](<f g.md>)",
]
PIECES += ["[r]", "\n\n[r]: h.md\n", "`", "**", "\n", "\n```\n", "> ", "- ", "| ", "&& ", "[", "]", "(", ")"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES)).map(" ".join))
def test_the_shortcut_loses_no_reference(body):
    rough = rough_references(body)
    assert rough is None or {found._replace(line=0) for found in references(body, 1)} <= rough
