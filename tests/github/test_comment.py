import time

import pytest

from gatebook.github.api import Api, ApiError
from gatebook.github.comment import Done, StickyComment, marker
from gatebook.github.event import PullRequest
from tests.support.fake_github import NUMBER, REPOSITORY, TOKEN, FakeGitHub

OLD, NEW = "<!-- gatebook -->\nold", "<!-- gatebook -->\nnew"
HEAD, LATER = "a" * 40, "c" * 40


def publish(github, text="new", *, head=HEAD, gates=(), author="", create=True):
    pull = PullRequest(NUMBER, "b" * 40, head)
    comment = StickyComment(Api(github.url, TOKEN), REPOSITORY, pull, marker(gates), author)
    return comment.publish(text, create=create)


def test_one_comment_is_posted_then_edited_and_only_when_it_differs(github):
    assert [publish(github, text) for text in ("old", "new", "new")] == [
        Done.POSTED,
        Done.UPDATED,
        Done.UNCHANGED,
    ]
    assert (github.bodies, github.writes) == ([NEW], ["POST", "PATCH"])


@pytest.mark.parametrize("earlier", [99, 100, 250])
def test_the_comment_is_found_on_any_page(github, earlier):
    for _ in range(earlier):
        github.add("chatter", "someone")
    github.add(OLD)
    publish(github)
    assert (github.bodies[-1], github.writes) == (NEW, ["PATCH"])


def test_both_marker_and_author_must_match(github):
    for login in "someone", "other-app[bot]", None:
        github.add(OLD, login)
    github.add(f"Another action quotes {OLD}")
    before = github.bodies
    publish(github)
    assert github.bodies == [*before, NEW]


def test_jobs_for_different_gates_keep_a_comment_each(github):
    for gates in (), ("skills", "ledger"), ("ledger",), ("ledger", "skills"):
        publish(github, gates=gates)
    assert github.bodies == [NEW, "<!-- gatebook ledger skills -->\nnew", "<!-- gatebook ledger -->\nnew"]


@pytest.mark.parametrize(("login", "author"), [("release-account", ""), ("our-app[bot]", "Our-App[bot]")])
def test_another_token_finds_its_own_comment(github, login, author):
    github.login = login
    github.add(OLD, login)
    publish(github, author=author)
    assert (github.bodies, github.writes) == ([NEW], ["PATCH"])


def test_an_app_that_was_not_named_still_ends_with_one_comment(github):
    github.login = "our-app[bot]"
    first = github.add(OLD, github.login)
    publish(github)
    assert (github.comments, github.bodies) == ([first], [NEW])


def test_without_create_only_an_earlier_comment_is_written(github):
    assert (publish(github, create=False), github.bodies) == (Done.NOT_NEEDED, [])
    github.add(OLD)
    assert (publish(github, create=False), github.bodies) == (Done.UPDATED, [NEW])


@pytest.mark.parametrize("earlier", [[], [OLD]])
def test_a_run_for_an_outdated_head_writes_nothing(github, earlier):
    for body in earlier:
        github.add(body)
    github.head = LATER
    assert (publish(github), github.writes) == (Done.OUTDATED, [])


def test_a_push_during_a_wait_is_noticed(github, monkeypatch):
    github.add(OLD)
    github.fail("PATCH", "", 429)
    monkeypatch.setattr("gatebook.github.api.sleep", lambda _: setattr(github, "head", LATER))
    assert (publish(github), github.bodies) == (Done.OUTDATED, [OLD])


def test_a_token_that_cannot_read_the_pull_request_still_updates(github):
    github.add(OLD)
    github.fail("GET", "/pulls/", 403)
    assert (publish(github), github.bodies) == (Done.UPDATED, [NEW])


def test_racing_runs_leave_one_comment(github):
    github.before("POST", "", lambda: github.add(OLD))
    publish(github)
    assert github.bodies == [NEW]


def test_the_run_for_the_newer_head_wins_a_race(github):
    def overtake():
        github.head = LATER
        github.add(NEW)

    github.before("POST", "", overtake)
    assert (publish(github, "old"), github.bodies) == (Done.OUTDATED, [NEW])


def test_a_duplicate_that_another_run_deletes_first_is_no_fault(github):
    github.add(OLD)
    github.add(OLD)
    github.before("DELETE", "", github.comments.pop)
    assert (publish(github), github.bodies) == (Done.UPDATED, [NEW])


def test_a_comment_deleted_under_us_is_posted_again(github):
    github.add(OLD)
    github.before("PATCH", "", github.comments.clear)
    assert (publish(github), github.bodies) == (Done.POSTED, [NEW])


def test_a_list_that_lags_behind_the_post_causes_no_second_post(github):
    github.fail("GET", "/comments", 200, b"[]", times=2)
    assert (publish(github), github.writes) == (Done.POSTED, ["POST"])


@pytest.mark.parametrize("status", [502, 0])
@pytest.mark.parametrize(("stored", "posts"), [(True, 1), (False, 2)])
def test_a_failed_post_is_repeated_only_if_it_was_not_stored(github, status, stored, posts):
    github.fail("POST", "", status, b"<html>Bad gateway</html>", stored=stored)
    publish(github)
    assert (github.bodies, github.writes) == ([NEW], ["POST"] * posts)


def test_a_server_that_stays_down_is_given_up(github, pauses):
    github.fail("GET", "/comments", 503, times=99)
    with pytest.raises(ApiError, match="answered 503"):
        publish(github)
    assert (pauses, github.writes) == ([1, 3, 9], [])


@pytest.mark.parametrize(
    ("status", "message", "headers", "pause"),
    [
        (403, "Slow down", {"Retry-After": 17}, 17),
        (429, "Slow down", {"Retry-After": 5, "X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 9999}, 5),
        (403, "Slow down", {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1030}, 31),
        (403, "You have exceeded a secondary rate limit", {}, 60),
        (429, "Slow down", {"Retry-After": "soon"}, 60),
    ],
)
def test_a_rate_limit_is_waited_out(github, pauses, monkeypatch, status, message, headers, pause):
    monkeypatch.setattr(time, "time", lambda: 1000)
    github.fail("POST", "", status, {"message": message}, headers)
    publish(github)
    assert (pauses, github.bodies) == ([pause], [NEW])


def test_a_long_rate_limit_does_not_hold_the_job(github, pauses):
    github.fail("GET", "", 403, headers={"Retry-After": 3000})
    with pytest.raises(ApiError, match="answered 403"):
        publish(github)
    assert (pauses, len(github.requests)) == ([], 1)


def test_a_refusal_is_not_tried_again(github):
    github.read_only = True
    with pytest.raises(ApiError, match="403 Resource not accessible"):
        publish(github)
    assert github.writes == ["POST"]


@pytest.mark.parametrize("answer", [b"<html>", b"{}", b"[1]", b'[{"id": null}]', b"null"])
def test_an_answer_of_the_wrong_shape_posts_nothing(github, answer):
    github.fail("GET", "/comments", 200, answer, times=99)
    with pytest.raises(ApiError):
        publish(github)
    assert github.writes == []


def test_a_redirect_on_the_same_host_keeps_the_method(github):
    github.fail("POST", "", 307, headers={"Location": f"/api/v3/repos/{REPOSITORY}/issues/{NUMBER}/comments"})
    publish(github)
    assert github.bodies == [NEW]


def test_neither_a_link_nor_a_redirect_leads_to_another_host(github):
    for _ in range(100):
        github.add("chatter", "someone")
    github.add(OLD)
    with FakeGitHub() as other:
        github.link_url = other.url
        assert publish(github) is Done.UPDATED
        github.fail("GET", "", 302, headers={"Location": f"{other.url}/user"})
        with pytest.raises(ApiError, match="another host"):
            publish(github)
    assert other.requests == []


def test_a_netrc_entry_does_not_replace_the_token(github, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert publish(github) is Done.POSTED


def test_errors_never_quote_the_token(github):
    github.fail("GET", "", 400, {"message": f"Bad header: {TOKEN}"})
    with pytest.raises(ApiError, match=r"Bad header: \*\*\*$"):
        publish(github)
    with pytest.raises(ApiError, match=r"^GITHUB_TOKEN is empty or is not a token$"):
        Api(github.url, f"{TOKEN}\n{TOKEN}")
