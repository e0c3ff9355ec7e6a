from zoneinfo import ZoneInfo

import pytest

from heddled.authoring.preview import hindsight
from heddled.store import past_calls
from heddled.turns import branching
from tests.support.far_end import Answer
from tests.support.heddled import ADMIN
from tests.support.kit import look, order, pay, ruled

DAY_S = 86_400


def replay(heddled, far, rule, *others):
    ruled(heddled, far, rule, *others)
    services = heddled.services
    version = services.catalogue.version("helper")
    since = services.engine.clock.now() - 30 * DAY_S * 1000
    past = heddled.run(services.store.read(past_calls.recent, "helper", since))
    first, *rest = version.agent.policies
    return hindsight(first, rest, version, past, ZoneInfo("Europe/Amsterdam"))


def stopped(result):
    return [call.arguments["amount_eur"] for call, _ in reversed(result.stopped)]


def a_busy_spell(heddled):
    """Returns the amounts that were refused."""
    refused = []
    calls = [
        (200, "A", 1),
        (250, "B", 1),
        (100, "a ", 70),
        (40, "C", DAY_S),
        (300, "D", 1),
        (9, "B", 1),
    ]
    for amount, invoice, then_wait in calls:
        session = heddled.api.ask(order(pay(amount, invoice)))["session_id"]
        if heddled.api.outcomes(session)[0]["status"] == "refused":
            refused.append(amount)
        heddled.skip(then_wait)
    return refused


LIMITS = [
    ({"budget": {"max_eur_per_day": 500}}, [100]),
    ({"budget": {"max_eur_per_day": 260, "per": "invoice"}}, [100, 300]),
    ({"budget": {"max_eur_per_session": 249}}, [250, 300]),
    ({"rate_limit": {"max_calls": 1, "per_seconds": 60}}, [250, 100, 9]),
    ({"once_per": ["invoice"]}, [100, 9]),
    ({"deny": True, "when": {"amount_eur": {"below": 50}}}, [40, 9]),
]


def test_each_kind_of_rule_is_replayed_over_calls_that_ran_without_it(timed, far):
    ruled(timed, far)
    assert a_busy_spell(timed) == []
    timed.api.ask(order(look()))
    for rule, expected in LIMITS:
        result = replay(timed, far, rule)
        assert (stopped(result), result.calls) == (expected, 6)
    assert replay(timed, far, {"tool": "*", "deny_callers": [ADMIN]}).calls == 7
    assert stopped(replay(timed, far, {"deny_channels": ["chat"]})) == []


@pytest.mark.parametrize(("rule", "expected"), LIMITS)
def test_a_replay_refuses_just_what_the_engine_refused(timed, far, rule, expected):
    ruled(timed, far, rule)
    assert a_busy_spell(timed) == expected == stopped(replay(timed, far, rule))


def test_what_did_not_happen_uses_up_nothing(timed, far):
    ruled(timed, far, {"requires_approval": True, "when": {"invoice": {"is": "waits"}}})
    far.answer(lambda request: Answer(400 if request.json["invoice"] == "fails" else 200, json={}))
    for invoice in ("waits", "fails", "forbidden", "fine"):
        timed.api.ask(order(pay(100, invoice)))
    timed.api.ask(order(("pay", {"invoice": "no amount"})))
    forbidding = {"deny": True, "when": {"invoice": {"is": "forbidden"}}}
    result = replay(timed, far, {"budget": {"max_eur_per_day": 100}}, forbidding)
    assert (result.calls, result.stopped) == (4, [])


def test_hidden_inputs_are_left_out_and_counted(timed, far):
    ruled(timed, far, {"redact_fields": ["invoice"]})
    timed.api.ask(order(pay()))
    result = replay(timed, far, {"once_per": ["invoice"]})
    assert (result.calls, result.hidden) == (0, 1)
    assert replay(timed, far, {"deny": True}).calls == 1


def test_old_calls_and_the_copies_in_a_branch_do_not_count(timed, far):
    ruled(timed, far)
    timed.api.ask(order(pay(1)))
    timed.skip(31 * DAY_S)
    session = timed.api.ask(order(pay(2)))["session_id"]
    turn = timed.api.ask("Thanks", session_id=session)["turn_id"]
    engine = timed.services.engine
    timed.run(
        engine.store.write(
            lambda conn: branching.branch(conn, engine, session, turn, ADMIN, practice=False)
        )
    )
    assert stopped(replay(timed, far, {"deny": True})) == [2]


def test_only_the_newest_conversations_are_read_and_it_says_so(timed, far):
    ruled(timed, far)
    for amount in (1, 2, 3):
        timed.api.ask(order(pay(amount)))
    whole, part = (
        timed.run(timed.services.store.read(past_calls.recent, "helper", 0, most))
        for most in (3, 2)
    )
    assert (whole.complete, part.complete) == (True, False)
    assert [call.arguments["amount_eur"] for call in part.calls] == [2, 3]
