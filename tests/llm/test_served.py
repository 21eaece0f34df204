import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import create_model

from gatebook.llm import served
from gatebook.llm.asking import ask
from gatebook.llm.choice import PROTOCOLS, served_model
from gatebook.llm.model import ModelError, UnusableReply
from tests.support.models import SILENCE, TRICKLE, CutOff, Raw, fake_server, refusal

SCHEMA = {"type": "object", "properties": {"score": {"type": "integer"}}}
KEY = "0123-very-private"


@pytest.fixture(params=PROTOCOLS)
def protocol(request, monkeypatch):
    monkeypatch.setenv(f"{request.param.upper()}_API_KEY", f"{KEY}\n")
    return request.param


def model_on(server, protocol, timeout=30):
    return served_model(f"{protocol}:fake:8b", server.url, timeout)


def has_schema(request):
    return bool({"response_format", "output_config"} & set(request.body))


def failure(protocol, *script, timeout=30):
    with fake_server(*script) as server, pytest.raises(ModelError) as raised:
        model_on(server, protocol, timeout).complete("Hello")
    return raised.value, len(server.requests)


def test_the_request_holds_nothing_that_some_model_refuses(protocol):
    with fake_server("Hi") as server:
        assert model_on(server, protocol).complete("Hello \udc80", SCHEMA) == "Hi"
    [request] = server.requests
    own = {"openai": {"response_format"}, "anthropic": {"output_config", "max_tokens"}}[protocol]
    assert set(request.body) == {"model", "messages"} | own
    assert request.body["model"] == "fake:8b"
    assert {f"Bearer {KEY}", KEY} & set(request.headers.values())


def test_a_local_server_needs_no_key_and_may_come_from_the_providers_variable(protocol, monkeypatch):
    monkeypatch.delenv(f"{protocol.upper()}_API_KEY")
    with fake_server("Hi") as server:
        monkeypatch.setenv(f"{protocol.upper()}_BASE_URL", f"{server.url}/")
        assert served_model(f"{protocol.title()}:fake").complete("Hello") == "Hi"


def test_each_thread_gets_its_own_reply(protocol):
    prompts = list(map(str, range(24)))
    with fake_server(lambda request: request.prompt) as server, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(model_on(server, protocol).complete, prompts)) == prompts


@pytest.mark.parametrize("no", [refusal(400, "unknown field"), refusal(500, "cannot compile the grammar")])
def test_a_server_that_refuses_schemas_is_sent_only_one(protocol, no):
    with fake_server(lambda request: no if has_schema(request) else "Hi") as server:
        model = model_on(server, protocol)
        assert [model.complete("Hello", SCHEMA), model.complete("Hello", SCHEMA)] == ["Hi", "Hi"]
    assert list(map(has_schema, server.requests)) == [True, False, False]


def test_a_model_that_refuses_the_token_limit_gets_a_lower_one():
    no = refusal(400, "max_tokens: 16000 > 4096, which is the maximum")
    with fake_server(lambda request: no if request.body["max_tokens"] > 4096 else "Hi") as server:
        assert model_on(server, "anthropic").complete("Hello", SCHEMA) == "Hi"
    assert list(map(has_schema, server.requests)) == [True, True]


def test_a_busy_server_is_tried_again(protocol):
    with fake_server(refusal(429, "slow down"), refusal(529, "overloaded"), "Hi") as server:
        assert model_on(server, protocol).complete("Hello") == "Hi"


@pytest.mark.parametrize(
    ("response", "cause", "cure", "calls"),
    [
        (refusal(401, f"Wrong key: {KEY}"), "refused the key (HTTP 401): Wrong key: ***", "_API_KEY", 1),
        (refusal(401, "Wrong key: sk-proj-ab****wxyz"), "Wrong key: ***", "_API_KEY", 1),
        (refusal(429, "slow down"), "is rate-limited (HTTP 429): slow down", "later", 4),
        (refusal(429, "slow down", **{"Retry-After": 3600}), "is rate-limited", "in 3600 s", 1),
        (refusal(429, "insufficient_quota"), "no credit left", "Add credit", 1),
        (refusal(400, "maximum context length is 8192 tokens"), "too little context", "larger", 1),
        (refusal(400, "prompt is too long: 9 tokens > 8 maximum"), "too little context", "larger", 1),
        (refusal(404, "no such model"), "was not found (HTTP 404): no such model", "/v1", 1),
        (Raw(502, "<html>Bad\ngateway</html>"), "failed (HTTP 502): <html>Bad gateway", "later", 4),
        (Raw(307, "", {"Location": "/elsewhere"}), "is redirected", "--model-url", 1),
        (Raw(200, "<html>Sign in</html>"), "did not answer in the", "--model-url", 1),
        (Raw(200, {"error": {"message": f"no {KEY}"}}), "protocol: no ***", "--model-url", 1),
        (Raw(200, {"choices": [], "content": 3}), "did not answer in the", "--model-url", 1),
        (Raw(200, " " * (9 << 20)), "more than 8 MiB", "--model-url", 1),
    ],
)
def test_a_refusal_names_its_cause_and_cure(protocol, response, cause, cure, calls):
    error, made = failure(protocol, response)
    assert cause in error.cause
    assert cure in error.cure
    assert (type(error), made) == (ModelError, calls)


def test_a_reply_that_was_cut_off_is_unusable_even_if_it_parses(protocol):
    error, _ = failure(protocol, CutOff('{"score": 9}'))
    assert isinstance(error, UnusableReply)


def ended(protocol, reason, **more):
    if protocol == "openai":
        return Raw(200, {"choices": [{"message": {"content": "{}", **more}, "finish_reason": reason}]})
    return Raw(200, {"content": [{"type": "text", "text": "{}"}], "stop_reason": reason, **more})


@pytest.mark.parametrize("reason", ["content_filter", "tool_calls", "tool_use", "pause_turn", "error", "new"])
def test_any_other_end_than_a_normal_one_is_unfinished(protocol, reason):
    error, _ = failure(protocol, ended(protocol, reason))
    assert type(error) is UnusableReply
    assert f"did not finish its reply (`{reason}`)" in error.cause


@pytest.mark.parametrize("reason", ["eos", "eos_token", "STOP", None])
def test_other_servers_words_for_a_normal_end_are_known(reason):
    with fake_server(ended("openai", reason, refusal=None)) as server:
        assert model_on(server, "openai").complete("Hello") == "{}"


def test_a_models_refusal_is_shown_without_the_key(protocol):
    said = f"I cannot\nhelp with {KEY}."
    if protocol == "openai":
        response = ended(protocol, "stop", content=None, refusal=said)
    else:
        response = ended(protocol, "refusal", stop_details={"type": "refusal", "explanation": said})
    with fake_server(response) as server, pytest.raises(UnusableReply) as raised:
        ask(model_on(server, protocol), "Hello", create_model("Reply"))
    assert "refused to reply: I cannot help with ***." in raised.value.cause


def test_a_connection_that_breaks_is_tried_again(protocol, monkeypatch):
    monkeypatch.setattr(served, "_PAUSES", (0,))
    with fake_server(Raw(200, "{", {"Content-Length": 99}), "Hi") as server:
        assert model_on(server, protocol).complete("Hello") == "Hi"


@pytest.mark.parametrize("endless", [SILENCE, TRICKLE], ids=["silence", "trickle"])
def test_a_slow_server_is_waited_for_once(protocol, endless):
    error, made = failure(protocol, endless, timeout=0.3)
    assert "did not answer in 0.3 s" in error.cause
    assert made <= 1


def test_a_server_that_is_down_is_named_without_its_password(protocol):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ModelError, match=f"fake at {host} failed") as raised:
            served_model(f"{protocol}:fake", f"http://me:hunter2@{host}/v1").complete("Hello")
    assert "hunter2" not in raised.value.cause
