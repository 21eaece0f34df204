import json
import os
import select
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gatebook.llm.command import CommandModel
from gatebook.llm.model import ModelError, UnusableReply


@pytest.fixture
def pipe(tmp_path):
    """A named pipe, whose end shows that every process that held it is gone."""
    path = tmp_path / "pipe"
    os.mkfifo(path)
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    def read():
        assert select.select([reader], [], [], 30)[0]
        return os.read(reader, 100)

    yield f"exec 5> {path}; printf up >&5; sleep 100 &", read
    os.close(reader)


def test_each_thread_gets_its_own_reply():
    prompts = [f"{number} é\n" * 20_000 for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(CommandModel("cat | cat").complete, prompts)) == prompts


def test_the_command_gets_the_schema_and_need_not_read_the_prompt():
    model = CommandModel('echo chatter >&2; echo "$GATEBOOK_REPLY_SCHEMA"')
    assert json.loads(model.complete("x" * 500_000, {"type": "object"})) == {"type": "object"}


def test_a_command_that_hangs_is_ended_with_its_children(pipe):
    start, read = pipe
    with pytest.raises(ModelError, match="did not finish in 1 s"):
        CommandModel(f"{start} wait", timeout=1).complete("")
    assert (read(), read()) == (b"up", b"")


def test_a_child_that_outlives_the_command_delays_nothing(pipe):
    start, read = pipe
    assert CommandModel(f"{start} echo done", timeout=30).complete("") == "done\n"
    assert (read(), read()) == (b"up", b"")


def test_the_command_ends_when_gatebook_is_killed(pipe, tmp_path):
    start, read = pipe
    code = (
        "import sys; from gatebook.llm.command import CommandModel; CommandModel(sys.argv[1]).complete('a')"
    )
    (scratch := tmp_path / "scratch").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, "-c", code, f"{start} wait"], env=environment) as caller:
        assert read() == b"up"
        caller.kill()
    assert read() == b""
    assert not list(scratch.iterdir())


def test_a_flood_is_cut_short():
    with pytest.raises(UnusableReply, match="more than 1 MiB"):
        CommandModel("yes").complete("")
    with pytest.raises(ModelError, match="did not finish"):
        CommandModel("yes >&2", timeout=0.2).complete("")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo '{}'; echo no quota >&2; exit 3", "exited with code 3: no quota"),
        ("no-such-model --fast", "command:no-such-model exited with code 127: .*not found"),
        ("echo 'unclosed", "exited with code 2"),
        ("kill -s KILL $$", "ended by signal 9"),
    ],
)
def test_a_failed_command_gives_no_reply(command, cause):
    with pytest.raises(ModelError, match=cause):
        CommandModel(command).complete("")


@pytest.mark.parametrize(
    "command",
    [
        'echo "bad key $SOME_API_KEY" >&2; false',
        "export OTHER_TOKEN=hunter2hunter2; echo bad key $OTHER_TOKEN >&2; false",
        "ask() { echo bad key $3 >&2; false; }; ask -v --api-key 'hunter2hunter2'",
    ],
)
def test_a_key_that_the_command_echoes_is_hidden(monkeypatch, command):
    if "SOME_API_KEY" in command:
        monkeypatch.setenv("SOME_API_KEY", "hunter2hunter2")
    with pytest.raises(ModelError, match=r"bad key \*\*\*$"):
        CommandModel(command).complete("")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("llm -m local --key abc", "command:llm"),
        ("KEY=a/b env /usr/bin/python3.12 -u 'my tools/judge.py' abc", "command:judge.py"),
        ("sh -c 'ask --key abc'", "command:sh"),
    ],
)
def test_the_name_holds_no_argument(command, name):
    assert CommandModel(command).name == name
