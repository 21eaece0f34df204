"""What git says of a failure is quoted without the credentials in it."""

import pytest

from gatebook.git.process import GitFailed


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("could not read Password for 'https://{}@forge.example': no", "for 'https://***@forge.example': no"),
        ("unable to access 'https://me:{}@forge.example/a/': 403", "'https://***@forge.example/a/': 403"),
        ("unable to access 'https://me:a/{0}@ {0}@forge.example/a/'", "'https://***@forge.example/a/'"),
        ("unable to access 'https://forge.example/a?x=1&t={}/': 403", "'https://forge.example/a?***': 403"),
        ("repository 'https://forge.example/a#{}' not found", "'https://forge.example/a#***' not found"),
        ("'me:{}@forge.example/a' does not appear to be one", "'***@forge.example/a' does not"),
        ("Could not resolve host: {}@forge.example", "host: ***@forge.example"),
        ("bogus config parameter: AUTHORIZATION: basic {}", "AUTHORIZATION: ***"),
        ("bogus config parameter: PRIVATE-TOKEN: {}", "PRIVATE-TOKEN: ***"),
        ("bad value in 'http.extraHeader'='X-Pass: {}'", "'http.extraHeader'=***"),
    ],
)
@pytest.mark.parametrize("prefix", ["fatal: ", "error: ", ""])
def test_a_credential_is_hidden(prefix, said, shown):
    error = GitFailed("fetch", (prefix + said.format("hunter2")).encode())
    assert shown in error.reason
    assert "hunter2" not in str(error)


def test_a_token_of_the_environment_is_hidden_wherever_it_stands(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "hunter2")
    assert GitFailed("fetch", b"fatal: remote error: hunter2 expired").reason == "remote error: *** expired"


@pytest.mark.parametrize(
    "said",
    [
        "unable to access 'https://forge.example:8443/acme/widgets.git/': error: 403",
        "ambiguous argument 'main@{1}': unknown revision",
        "detected dubious ownership in repository at '/home/me@corp/widgets'",
        "Unable to process path node_modules/@acme/a.js",
    ],
)
def test_the_rest_is_quoted_as_it_is(said):
    assert GitFailed("fetch", f"fatal: {said}\n".encode()).reason == said
