import pytest

from heddled.authoring.author import TERMINAL
from heddled.store import publications
from tests.support import kit
from tests.support.browser import Forms, words
from tests.support.releasing import Owner

HERE = "/agents/helper"


@pytest.fixture
def forms(heddled):
    return Forms(heddled).sign_in()


def cap(heddled, far, euros):
    kit.ruled(heddled, far, {"budget": {"max_eur_per_day": euros}})
    return heddled.services.catalogue.version("helper").id


def test_the_version_shown_is_published_with_a_reason_and_rolled_back(heddled, far, forms):
    owner, first = Owner(heddled), cap(heddled, far, 100)
    owner.publish()
    shown = cap(heddled, far, 500)
    review = f"{HERE}/publish/prod"
    assert "A rule changed. Loosened" in words(forms.get(review))
    assert "Give a reason" in words(forms.submit(review))
    form = forms.hidden(review)
    cap(heddled, far, 50)
    forms.http.post(review, data={**form, "reason": "Month end."})
    assert owner.read(publications.version_in, "helper", "prod") == shown
    heddled.api.ask("Hello")
    for path in ("/", f"{HERE}/rules", "/agents", "/publish"):
        assert "not live yet" in words(forms.get(path)), path
    assert "of €500.00" in words(forms.get("/spending"))
    assert f"prod, version {shown[:8]}" in words(forms.get("/activity"))
    after = forms.submit(f"{HERE}/publish", f"{HERE}/roll-back", env="prod", seen=shown)
    assert "Month end." in words(after)
    assert owner.read(publications.version_in, "helper", "prod") == first


def test_a_version_is_compared_and_put_back_under_todays_names(heddled, far, forms):
    first = cap(heddled, far, 100)
    Owner(heddled).publish()
    cap(heddled, far, 500)
    for what in (("tool", "pay", "refund"), ("agent", "helper", "clerk")):
        heddled.run(heddled.services.author.rename(TERMINAL, *what))
    compared = words(forms.get(f"/agents/clerk/versions/compare?from={first}"))
    assert "A rule changed. Loosened" in compared
    assert "“Pay” is called “Refund”" in compared
    after = forms.submit(f"/agents/clerk/versions/put-back?version={first}")
    assert "changed on disk" in words(after)
    (rule,) = heddled.services.catalogue.version("clerk").agent.policies
    assert (rule.tool, rule.budget.per_day) == ("refund", 100_000_000)


def test_code_is_put_back_only_by_an_admin_who_is_told_who_shares_it(heddled, forms):
    heddled.tool("motto", code="def handle(args, ctx):\n    return 'one'\n")
    heddled.agent(tools=["motto"])
    heddled.agent("other", tools=["motto"])
    first = Owner(heddled).publish()
    heddled.tool("motto", code="def handle(args, ctx):\n    return 'two'\n")
    heddled.person("max", "member")
    page = f"{HERE}/versions/put-back?version={first}"
    refused = Forms(heddled).sign_in("max").submit(page, version=first)
    assert (refused.status_code, "Only an admin" in words(refused)) == (403, True)
    assert "Other also uses “Motto”" in words(forms.get(page))
    forms.submit(page)
    assert heddled.services.catalogue.version("helper").id == first


def test_a_published_assistant_without_files_stays_listed(heddled, forms):
    heddled.agent()
    version = Owner(heddled).publish()
    (heddled.root / "agents/helper.yaml").unlink()
    (listed,) = heddled.api.get("/api/agents").json()
    assert (listed["ok"], listed["published"]["prod"]) == (False, version)
    assert "Files are gone" in words(forms.get("/agents"))
    assert "Paused by" in words(forms.submit(HERE, f"{HERE}/pause"))
    forms.submit(f"{HERE}/versions/put-back?version={version}")
    assert heddled.services.catalogue.version("helper").id == version
    after = forms.submit(f"{HERE}/publish", f"{HERE}/unpublish", env="prod")
    assert "The working files now run in prod" in words(after)


def test_the_addresses_are_those_that_prod_has_open(heddled, forms):
    heddled.agent(channels=["webhook"])
    Owner(heddled).publish()
    heddled.agent(channels=["chat"])
    page = words(forms.get(f"{HERE}/settings"))
    assert "Closed, until colleagues may chat with it." in page
    assert "/api/agents/helper/webhook" in page
