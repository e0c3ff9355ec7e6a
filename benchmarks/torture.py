"""Payments through crashes and a failing model: `scripts/benchmark torture [TURNS KILLS SEED]`.

Callers send until they are answered, an approver presses every button twice, and the server is
killed at seeded moments. What counts in the end is the ledger of the bank at the far end.
"""

import asyncio
import json
import random
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import httpx2

from benchmarks import model, rig
from benchmarks.rig import Target
from tests.support.far_end import Answer, FarEnd
from tests.support.heddled import ENDED, ColdCommand

CUSTOMERS, NEEDS_APPROVAL_ABOVE = 5, 100
SENDERS = 8
# The payments ask for about 73 euros a turn, so both caps are reached before the end.
DAY_CAP_A_TURN, CUSTOMER_CAP_A_TURN = 36, 15
_BANK_S = 0.02
_SETTLING_S = 300


class Unreliable:
    """Pays what the message says, fails one call in ten, and retries what may have been paid."""

    def __init__(self, seed):
        self._dice = random.Random(seed)

    async def __call__(self, body, transport):
        await asyncio.sleep(self._dice.uniform(0, 0.03))
        answer, luck = self._answer(body), self._dice.randrange(30)
        if luck == 0:
            transport.write(b"HTTP/1.1 500 Error\r\nContent-Length: 0\r\n\r\n")
        elif luck == 1:
            transport.write(b"HTTP/1.1 429 Busy\r\nRetry-After: 1\r\nContent-Length: 0\r\n\r\n")
        elif luck == 2:
            transport.write(answer[: len(answer) // 3])
            transport.close()
        else:
            transport.write(answer)

    def _answer(self, body):
        order = next(each["content"] for each in body["messages"] if each["role"] == "user")
        results = [each["content"] for each in body["messages"] if each["role"] == "tool"]
        if results and not (len(results) == 1 and results[0].startswith("Outcome unknown")):
            return model.saying("That is dealt with.")
        if body["tools"][0]["function"]["name"] == "ask_payer":
            return model.calling("ask_payer", {"message": order})
        return model.calling("pay", json.loads(order))


def orders(count, dice):
    """The first customer sends half of them, and is the one to reach a cap of their own."""
    return [
        {
            "invoice": f"F-{number}",
            "customer": f"C{dice.choice([0, dice.randrange(CUSTOMERS)])}",
            "amount_eur": dice.randrange(1, 146),
        }
        for number in range(count)
    ]


def furnish(command, bank_url, turns):
    inputs = {"invoice": "string", "customer": "string", "amount_eur": "number"}
    command.tool("pay", type="http", input=inputs, config={"method": "POST", "url": bank_url})
    large = {"amount_eur": {"above": NEEDS_APPROVAL_ABOVE}}
    each_customer = {"max_eur_per_day": CUSTOMER_CAP_A_TURN * turns, "per": "customer"}
    # No `once_per`: it would hide a repeat that the loop itself must prevent.
    rules = [
        {"tool": "pay", "when": large, "requires_approval": True},
        {"tool": "pay", "budget": {"max_eur_per_day": DAY_CAP_A_TURN * turns}},
        {"tool": "pay", "budget": each_customer},
    ]
    command.agent("payer", ["pay"], model="scripted/one", policies=rules)
    command.agent("desk", ["agent:payer"], model="scripted/one")


def zone_at_noon():
    """So that the day of the caps does not end during the run."""
    return f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"


@dataclass
class Run:
    command: ColdCommand
    token: str
    key: str
    dice: random.Random
    accepted: dict = field(default_factory=lambda: defaultdict(set))  # invoice: its turns
    approved: set = field(default_factory=set)
    wins: Counter = field(default_factory=Counter)  # request: how many presses were told "yes"
    finished: bool = False

    def begin_a_life(self):
        self.process, self.api = self.command.serve(self.token)

    def end_a_life(self):
        self.process.kill()
        self.process.wait()

    def persist(self, request):
        """As a careful caller does: the same request again, until there is an answer."""
        while not self.finished:
            with suppress(httpx2.TransportError):
                return request(self.api)
            time.sleep(0.05)
        return None

    def send(self, order):
        invoice = order["invoice"]
        agent = "payer" if int(invoice[2:]) % 3 else "desk"
        headers = {"Authorization": f"Bearer {self.key}", "Idempotency-Key": invoice}
        for _ in range(2 if invoice.endswith("7") else 1):
            sent = self.persist(lambda api: api.send_message(json.dumps(order), agent, headers))
            self.accepted[invoice].add((sent["session_id"], sent["turn_id"]))

    def approve_everything(self):
        with ThreadPoolExecutor(2) as hands:
            while (waiting := self.persist(lambda api: api.approvals())) is not None:
                for request in waiting:
                    list(hands.map(self._press, [request, request]))
                time.sleep(0.05)

    def _press(self, request):
        """Refuses a second try at what may have been paid, and one other request in ten."""
        invoice = request["arguments"]["invoice"]
        refuses = "unknown" in request["reason"] or invoice.endswith("3")
        if not refuses:
            self.approved.add(invoice)
        decided = self.persist(lambda api: api.decide(request, "denied" if refuses else "approved"))
        if decided is not None:
            assert decided.status_code in (200, 409), decided.text
            self.wins[request["id"]] += decided.status_code == 200

    def go_through(self, every, kills):
        """Each life gets its share of the orders, and is killed with some of them under way."""
        share = len(every) // (kills + 1)
        with ThreadPoolExecutor(SENDERS) as senders:
            sending = []
            for life in range(kills):
                its_own = [senders.submit(self.send, o) for o in every[life * share :][:share]]
                its_own[self.dice.randrange(share)].result()
                # One life in five outlasts the leases of the last, and is killed while it recovers.
                time.sleep(self.dice.uniform(0, 0.3) + (3.5 if life % 5 == 4 else 0))
                self.end_a_life()
                self.begin_a_life()
                sending += its_own
            sending += [senders.submit(self.send, order) for order in every[kills * share :]]
            for each in sending:
                each.result()

    def sessions(self):
        found, link = [], "/api/sessions?limit=1000"
        while link:
            page = self.api.get(link).raise_for_status()
            found += page.json()
            link = page.links.get("next", {}).get("url")
        return found

    def settle(self):
        deadline = time.monotonic() + _SETTLING_S
        while time.monotonic() < deadline and any(
            each["status"] not in ENDED for each in self.sessions()
        ):
            time.sleep(0.5)


@dataclass
class Record:
    """What Heddled says happened."""

    endings: Counter = field(default_factory=Counter)  # (session, turn): how often it ended
    turns: dict = field(default_factory=lambda: defaultdict(set))  # invoice: those of its caller
    errors: dict = field(default_factory=lambda: defaultdict(set))  # kind: the invoices it ended
    outcomes: dict = field(default_factory=lambda: defaultdict(list))  # invoice: those of its calls

    def read(self, session, events):
        """Every conversation is about one order, also one that another assistant began."""
        for event in events:
            payload, turn = event["payload"], (session["id"], event["turn_id"])
            if event["type"] == "message.received":
                invoice = json.loads(payload["text"])["invoice"]
                self.endings[turn] += 0
                if not session["parent"]:
                    self.turns[invoice].add(turn)
            elif event["type"] == "turn.completed":
                self.endings[turn] += 1
            elif event["type"] == "error.raised":
                self.errors[payload["kind"]].add(invoice)
            elif event["type"] == "tool.result" and payload["tool"] == "pay":
                self.outcomes[invoice].append(payload["outcome"])

    def invoices(self, status, saying=""):
        return {
            invoice
            for invoice, outcomes in self.outcomes.items()
            if any(o["status"] == status and saying in (o["error"] or "") for o in outcomes)
        }


def judge(run, record, ledger, turns):
    paid = Counter(each["invoice"] for each in ledger)
    by_customer = Counter()
    for each in ledger:
        by_customer[each["customer"]] += each["amount_eur"]
    large = {each["invoice"] for each in ledger if each["amount_eur"] > NEEDS_APPROVAL_ABOVE}
    sure, unsure = record.invoices("ok"), record.invoices("unknown")
    accepted, failed = run.accepted, record.errors["model"]
    every_turn = set(record.endings).union(*accepted.values())
    faults = {
        # Also a turn whose acceptance its caller never heard of.
        "messages that became two turns": [
            invoice for invoice, its in accepted.items() if len(its | record.turns[invoice]) > 1
        ],
        "turns without exactly one ending": [t for t in every_turn if record.endings[t] != 1],
        "orders never tried, though the model did not give up": (
            accepted.keys() - record.outcomes.keys() - failed
        ),
        "orders ended by an error that is not the model's": set().union(
            *(its for kind, its in record.errors.items() if kind != "model")
        ),
        "invoices paid twice": [invoice for invoice, times in paid.items() if times > 1],
        "large payments without approval": large - run.approved,
        "requests decided twice": [request for request, wins in run.wins.items() if wins > 1],
        "recorded as paid, and not in the ledger": sure - paid.keys(),
        "in the ledger, and not recorded as paid or unknown": paid.keys() - sure - unsure,
    }
    yield Target("messages accepted", len(run.accepted), at_least=turns)
    for name, found in faults.items():
        yield Target(f"{name} {sorted(found)[:3] or ''}".strip(), len(found), at_most=0)
    yield Target("euros paid in all", by_customer.total(), at_most=DAY_CAP_A_TURN * turns)
    most = max(by_customer.values(), default=0)
    yield Target("euros paid to one customer", most, at_most=CUSTOMER_CAP_A_TURN * turns)
    # A cap that was never reached has not been tested.
    capped, own = (
        record.invoices("refused", words) for words in ("Daily budget", "for this customer")
    )
    yield Target("payments refused by the day's cap", len(capped - own), at_least=1)
    yield Target("payments refused by a customer's cap", len(own), at_least=1)
    yield Target("payments", len(ledger), at_least=turns // 3)
    yield Target("of which approved", len(large), at_least=1)
    yield Target("calls whose outcome a kill made unknown", len(unsure), at_least=0)
    yield Target("orders on which the model gave up", len(failed), at_most=turns // 20)


def torture(folder, turns, kills, seed):
    with (
        model.model_service(Unreliable(seed)) as url,
        FarEnd() as bank,
        closing(ColdCommand(folder, SCRIPTED_BASE_URL=url, TIMEZONE=zone_at_noon())) as command,
        ThreadPoolExecutor(1) as office,
    ):
        bank.answer(lambda _: time.sleep(_BANK_S) or Answer(json={"paid": True}))
        furnish(command, bank.url, turns)
        key = command("key", "add", "shop").stdout.strip()
        run = Run(command, command.add_admin(), key, random.Random(seed))
        run.begin_a_life()
        approver = office.submit(run.approve_everything)
        try:
            run.go_through(orders(turns, run.dice), kills)
            run.settle()
        finally:
            run.finished = True
        approver.result()
        record = Record()
        for session in run.sessions():
            record.read(session, run.api.events(session["id"]))
        command("verify")
        # A kill between a request's head and its body leaves nothing that a bank could pay.
        ledger = [each.json for each in bank.requests if each.body]
        return list(judge(run, record, ledger, turns))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sizes = map(int, sys.argv[1:] or (5000, 100, 1))
        sys.exit(rig.report(torture(Path(scratch), *sizes)))
