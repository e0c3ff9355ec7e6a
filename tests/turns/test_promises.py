"""Any mix of messages, decisions, expiry, edits and crashes keeps the promises.

The judge is a ledger at the far end, which knows nothing of Heddled's own record.
"""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from sqlalchemy import func, select

from heddled.store.database import Store
from heddled.store.jobs import LeaseLost
from heddled.store.tables import jobs
from heddled.store.writer import news
from tests.support.clock import FakeClock
from tests.support.far_end import FarEnd
from tests.support.heddled import ENDED, Heddled
from tests.support.kit import order, pay, ruled, together

IBAN = "NL91ABNA0417164300"
HOUR = 3600

amounts = st.sampled_from([150, 100, 40, 260])
rule_sets = st.fixed_dictionaries(
    {
        "gate_above": st.sampled_from([120, 0, 200]),
        "cap": st.sampled_from([300, 150, 900]),
        "deny_above": st.sampled_from([120, 1000]),
    }
)
crashes = st.none() | st.tuples(st.sampled_from(["before", "after"]), st.integers(1, 4))


class MortalStore(Store):
    """From its `fate` on, no turn gets another commit, and the last one's effect never starts."""

    fate = None
    dead = False

    async def write(self, change, *args, **kwargs):
        if change.__name__ != "_advance":
            return await super().write(change, *args, **kwargs)

        def mortal(conn):
            result = None if self.dead else change(conn, *args, **kwargs)
            fatal = False
            if self.fate and news(conn).events:
                when, left = self.fate
                self.fate, fatal = (when, left - 1), left == 1
                self.dead |= fatal
            if self.dead and not (fatal and when == "after"):
                raise LeaseLost
            return result, fatal

        result, fatal = await super().write(mortal)
        if fatal:
            raise LeaseLost
        return result


class Company(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.far = FarEnd().__enter__()
        self.heddled = Heddled(self.root, {"TIMEZONE": "UTC"}, FakeClock(), store=MortalStore)
        self.heddled.__enter__()
        self.key = self.heddled.run(self.heddled.services.accounts.add_key("shop"))
        self.shop = self.heddled.client(self.key)
        self.accepted, self.waiting, self.approved = [], [], set()
        self.paid, self.paid_by_day, self.judged = Counter(), Counter(), 0
        self.edit({"gate_above": 120, "cap": 300, "deny_above": 1000})

    @initialize(crash=st.sampled_from([("before", 3), ("after", 2), ("before", 2)]))
    def begin_with_a_payment_in_a_crash_and_two_that_wait(self, crash):
        """Chance alone seldom gets this far in a short run."""
        self.send_twice([40, 150, 150], carry_on=False, crash=crash)

    @rule(rules=rule_sets)
    def edit(self, rules):
        gate_above, cap, deny_above = rules["gate_above"], rules["cap"], rules["deny_above"]
        self.gate_above, self.cap, self.deny_above = gate_above, cap, deny_above
        gate = {"requires_approval": True, "approval_expires": "2h"}
        ruled(
            self.heddled,
            self.far,
            {"when": {"amount_eur": {"above": gate_above}}, **gate},
            {"when": {"amount_eur": {"above": deny_above}}, "deny": True},
            {"budget": {"max_eur_per_day": cap}},
            {"tool": "*", "redact": ["iban"]},
        )

    @rule(amounts=st.lists(amounts, min_size=1, max_size=4), carry_on=st.booleans(), crash=crashes)
    def send_twice(self, amounts, carry_on, crash):
        number = len(self.accepted)
        text = order(*(pay(each, f"{number}/{i} to {IBAN}") for i, each in enumerate(amounts)))
        session = self.accepted[-1]["session_id"] if carry_on and self.accepted else None
        how = {"session_id": session, "headers": {"Idempotency-Key": str(number)}}
        self.store.fate = crash
        one, two = together(lambda _: self.shop.send_message(text, **how), "12")
        assert one["turn_id"] == two["turn_id"]
        self.accepted.append(one)
        self.settle()

    @rule(
        pick=st.integers(0, 9),
        decisions=st.sampled_from(
            [["approved"], ["approved"] * 2, ["approved", "denied"], ["denied"]]
        ),
        correction=st.none() | amounts,
        edit_first=rule_sets | st.none(),
        crash=crashes,
    )
    def decide(self, pick, decisions, correction, edit_first, crash):
        # No precondition: who wins a race differs from run to run, and the draws must not.
        if not self.waiting:
            return
        if edit_first:
            self.edit(edit_first)
        request = self.waiting[pick % len(self.waiting)]
        arguments = {**request["arguments"], **({"amount_eur": correction} if correction else {})}
        self.store.fate = crash
        answers = together(
            lambda d: self.heddled.api.decide(request, d, arguments=arguments), decisions
        )
        [winner] = [answer.json() for answer in answers if answer.is_success]
        if winner["status"] == "approved":
            self.approved.add((arguments["invoice"], arguments["amount_eur"]))
        self.settle()

    @rule(crash=crashes)
    def stop(self, crash):
        if not self.waiting:
            return
        self.store.fate = crash
        self.shop.post(f"/api/sessions/{self.waiting[0]['session_id']}/cancel").raise_for_status()
        self.settle()

    @rule(hours=st.sampled_from([1, 3, 24]), crash=crashes)
    def let_time_pass(self, hours, crash):
        self.store.fate = crash
        self.heddled.skip(hours * HOUR)
        self.settle()

    @invariant()
    def every_payment_kept_to_the_rules_of_its_moment(self):
        day = self.heddled.clock.now() // (24 * HOUR * 1000)
        for request in self.far.requests[self.judged :]:
            invoice, amount = request.json["invoice"], request.json["amount_eur"]
            self.paid[invoice] += 1
            self.paid_by_day[day] += amount
            self.judged += 1
            assert amount <= self.deny_above
            assert amount <= self.gate_above or (invoice, amount) in self.approved
            assert self.paid[invoice] == 1
            assert self.paid_by_day[day] <= self.cap
            assert invoice.endswith(IBAN)

    def teardown(self):
        try:
            while self.waiting:
                self.let_time_pass(3, None)
                self.every_payment_kept_to_the_rules_of_its_moment()
            for sent in self.accepted:
                turns = self.shop.get(f"/api/sessions/{sent['session_id']}").json()["turns"]
                assert [t["status"] in ENDED for t in turns if t["turn_id"] == sent["turn_id"]] == [
                    True
                ]
            assert not self.heddled.files_holding(IBAN)
        finally:
            self.heddled.__exit__()
            self.far.__exit__()
            shutil.rmtree(self.root)

    @property
    def store(self):
        return self.heddled.services.store

    def settle(self):
        """Lets the worker do all that is due, with a restart if it dies on the way."""
        due = select(func.count()).where(jobs.c.run_at <= self.heddled.clock.now())

        def is_quiet():
            return self.store.dead or not self.heddled.run(self.store.read(lambda c: c.scalar(due)))

        self.heddled.skip_until(is_quiet, step=0)
        if self.store.dead:
            self.heddled.restart()
            self.shop = self.heddled.client(self.key)
            self.heddled.skip_until(is_quiet, step=0)
        self.store.fate = None
        self.waiting = self.heddled.api.approvals()


TestPromises = Company.TestCase
TestPromises.settings = settings(
    max_examples=14,
    stateful_step_count=14,
    derandomize=True,
    database=None,
    deadline=None,
    phases=["generate"],
    suppress_health_check=list(HealthCheck),
)
