"""What the guard holds, for each cause, size and age of a loss."""

from collections import Counter

import pytest

from tse_common.guard import Cause, Loss, decide

DAY = 86400


def losses(cause, numbers, host="a.test"):
    return [Loss(f"http://{host}/{n}", cause) for n in numbers]


def held(losses, pages=100, earlier=(), now=0):
    return decide(losses, Counter({"a.test:80": pages, "b.test:80": 0}), earlier, now, DAY)


@pytest.mark.parametrize(
    ("cause", "count", "pages", "until"),
    [
        (Cause.GONE, 10, 20, "goes"),
        (Cause.GONE, 11, 20, DAY),
        (Cause.GONE, 20, 100, "goes"),
        (Cause.GONE, 38, 40, DAY),
        (Cause.GONE, 39, 40, None),
        (Cause.GONE, 2, 2, None),
        (Cause.DENIED, 3, 20, "goes"),
        (Cause.DENIED, 50, 100, DAY),
        (Cause.DENIED, 92, 100, None),
        (Cause.NOINDEX, 4, 6, DAY),
        (Cause.FORBIDDEN, 6, 6, None),
        (Cause.STAND_IN, 1, 1000, None),
        (Cause.UNREADABLE, 5, 100, "goes"),
        (Cause.UNREADABLE, 30, 100, None),
    ],
)
def test_one_cause(cause, count, pages, until):
    holds = held(losses(cause, range(count)), pages)
    assert [hold.until for hold in holds] == ([] if until == "goes" else [until])


def test_a_large_removal_is_accepted_once_it_has_lasted():
    gone = losses(Cause.GONE, range(30))
    second = held(gone, earlier=held(gone), now=DAY - 1)
    assert [(hold.since, hold.until) for hold in second] == [(0, DAY)]
    assert held(gone, earlier=second, now=DAY) == []


def test_a_few_withdrawals_pass_whatever_else_is_held():
    old = losses(Cause.GONE, range(30)) + losses(Cause.LOGIN_FORM, range(30, 90))
    new = losses(Cause.GONE, [90]) + losses(Cause.NOINDEX, [91])
    holds = held(old + new, earlier=held(old), now=1)
    assert {url for hold in holds for url in hold.urls} == {loss.url for loss in old}


def test_the_time_of_an_outage_does_not_count_towards_a_removal():
    outage = held(losses(Cause.GONE, range(100)))
    assert held(losses(Cause.GONE, range(100)), earlier=outage, now=9 * DAY)[0].since == 0
    assert held(losses(Cause.GONE, range(30)), earlier=outage, now=9 * DAY)[0].until == 10 * DAY


def test_a_small_host_that_denies_all_is_an_outage():
    pages = Counter({"a.test:80": 1000, "b.test:80": 5})
    (hold,) = decide(losses(Cause.DENIED, range(5), "b.test"), pages, (), 0, DAY)
    assert hold.until is None and "login" in hold.message
