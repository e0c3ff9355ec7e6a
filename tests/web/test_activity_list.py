import html
import re

import pytest

from tests.support.browser import Forms, words
from tests.support.kit import MODEL, look, order, pay, ruled
from tests.support.model_server import Fail


@pytest.fixture
def forms(heddled):
    return Forms(heddled).sign_in()


def titles(response):
    return re.findall(r'class="conversations__title"[^>]*>(.*?)</a>', response.text)


def test_before_anything_has_happened_it_says_so(forms):
    assert "Nothing has happened yet" in words(forms.get("/activity?status=error"))


def test_search_and_filters_narrow_the_list(heddled, forms, far, model):
    ruled(heddled, far)
    heddled.agent("other", model=MODEL)
    model.script(Fail(401))
    far.answer(json={"invoice": "F-2231"})
    heddled.api.ask("Look\n" + order(look()))
    heddled.api.ask("<b>Broken</b>", "other")
    far.answer(504)
    heddled.api.ask("Pay\n" + order(pay()))

    def found(query):
        return [title.split()[0] for title in titles(forms.get(f"/activity?{query}"))]

    broken = "&lt;b&gt;Broken&lt;/b&gt;"
    assert found("") == found("channel=webhook&q=&agent=") == ["Pay", broken, "Look"]
    assert found("q=f-2231") == ["Look"]
    assert found("agent=other") == found("status=error") == [broken]
    assert found("unsure=yes") == ["Pay"]
    for query in ("q=F-2231&agent=other", "channel=chat", "agent=%00gone"):
        assert "Nothing matches" in words(forms.get(f"/activity?{query}"))


def test_a_payment_that_a_rule_refused_does_not_pass_for_done(heddled, forms, far):
    ruled(heddled, far, {"budget": {"max_eur_per_day": 100}})
    heddled.api.ask("Small\n" + order(pay(40)))
    heddled.api.ask("Large\n" + order(pay(400)))

    refused = forms.get("/activity?status=refused")
    assert [title.split()[0] for title in titles(refused)] == ["Large"]
    assert "Action refused" in words(refused).partition("Large")[2]
    assert "A rule refused an action In the last seven days. Large" in words(forms.get("/"))


def test_a_period_counts_whole_days_on_the_owners_clock(timed):
    timed.agent()
    for text, days in (("oldest", 20), ("older", 9), ("old", 1), ("new", 0)):
        timed.api.ask(text)
        timed.skip(days * 86400)
    forms = Forms(timed).sign_in()

    assert titles(forms.get("/activity?period=today")) == ["new"]
    assert titles(forms.get("/activity?period=7")) == ["new", "old"]
    assert titles(forms.get("/activity?period=30")) == ["new", "old", "older"]


def test_paging_keeps_the_filters(heddled, forms):
    heddled.agent()
    heddled.api.ask("Something else")
    for number in range(32):
        heddled.api.ask(f"Parcel {number}")

    first = forms.get("/activity?q=parcel")
    second = forms.get(html.unescape(re.search(r'href="([^"]*before=[^"]*)"', first.text)[1]))

    assert titles(first) + titles(second) == [f"Parcel {n}" for n in reversed(range(32))]
    assert "before=" not in second.text


@pytest.mark.parametrize(
    ("query", "cause"),
    [("q=" + "a+" * 11, "at most 10 words"), ("status=x", "not a status"), ("period=8", "period")],
)
def test_a_search_that_cannot_be_made_says_why(heddled, forms, query, cause):
    heddled.agent()
    heddled.api.ask("Hello")
    response = forms.get(f"/activity?{query}")
    assert (response.status_code, cause in words(response)) == (400, True)
    assert "Search conversations" in words(response)
