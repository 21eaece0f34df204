"""Finding a task's rows in a ledger."""

import json

from hypothesis import given
from hypothesis import strategies as st

from gatebook.predictions import index

TASKS = st.text('ab"\\é \u2028', min_size=1, max_size=2).filter(str.strip) | st.integers(-1, 2)


@given(st.lists(st.tuples(TASKS, TASKS, st.booleans()), max_size=6), TASKS, st.sampled_from(["\n", "\r\n\n"]))
def test_the_search_finds_what_parsing_every_row_would(rows, wanted, ending):
    texts = [json.dumps({"of": {"taskId": other}, "taskId": task}, ensure_ascii=a) for task, other, a in rows]
    hits = index.find_tasks(ending.join(texts).encode(), {str(wanted).strip()})
    matching = [n for n, (task, _, _) in enumerate(rows) if str(task).strip() == str(wanted).strip()]
    assert [hit.line for hit in hits] == [(n * ending.count("\n") + 1, texts[n].encode()) for n in matching]
