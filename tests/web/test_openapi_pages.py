"""Importing without JavaScript, and changing what was imported."""

import pytest
import yaml

from tests.support.browser import Forms, words
from tests.support.filled_form import FilledForm
from tests.support.heddled import Heddled
from tests.support.shop_api import SHOP

START, MAKE = "/tools/new/openapi", "/tools/new/openapi/make"


@pytest.fixture
def heddled(tmp_path):
    with Heddled(tmp_path, worker=False) as heddled:
        yield heddled


@pytest.fixture
def forms(heddled):
    return Forms(heddled).sign_in()


def form_at(forms, path):
    return FilledForm(forms, forms.get(path))


def choosing(forms):
    return FilledForm(forms, form_at(forms, START).send(pasted=SHOP), MAKE)


def test_a_refusal_keeps_what_was_typed_and_ticked(heddled, forms):
    broken = form_at(forms, START).send(pasted="openapi: 3.0.0\na: b: c")
    assert "on line 2" in words(broken) and "a: b: c" in FilledForm(forms, broken)["pasted"]
    heddled.tool("refund", type="fixed", config={"value": 1})
    heddled.secret("sample_shop_api_key", "another-shops")
    refused = choosing(forms).send(operation=["refund", "list_orders"], server="https://a.test")
    assert refused.status_code == 409 and "you already have refund" in words(refused)
    again = FilledForm(forms, refused, MAKE)
    assert "Made 2 actions from Sample Shop API." in words(again.send(prefix="My shop"))
    config = heddled.services.catalogue.tool("my_shop_list_orders").config
    assert config.url == "https://a.test/orders"
    assert config.headers["x-shop-key"] == "{{secret.sample_shop_api_key_2}}"
    assert "imported already" in words(again.send(prefix="twice"))


def test_an_imported_action_is_changed_in_its_form_and_keeps_its_details(heddled, forms):
    names = ["list_orders", "refund", "cancel_an_order", "orders_create", "replace_tags"]
    choosing(forms).send(operation=names)
    for name in names:
        assert "Nothing had changed." in words(form_at(forms, f"/tools/{name}").send())
    file = heddled.root / "tools/list_orders/tool.yaml"
    before = yaml.safe_load(file.read_text())["input"]
    form = form_at(forms, "/tools/list_orders")
    form.send(input_need=["", *form.fields["input_need"][1:]])
    assert yaml.safe_load(file.read_text())["input"] == {"status": before.pop("status?"), **before}

    form = form_at(forms, "/tools/list_orders")
    names = ["" if name == "ids" else name for name in form.fields["input_name"]]
    form.send(input_name=names, query=form["query"].replace("ids: {ids}", ""))
    assert heddled.services.catalogue.tool("list_orders").config.join == {}


def test_the_form_sets_how_it_signs_in_and_takes_no_typed_password(heddled, forms):
    typed = {"name": "Pay", "url": "https://a.test", "method": "POST", "user": "jo"}
    typed |= {"sign_in": "basic_auth", "sent_as": "form", "form": "sum: {amount}"}
    form = form_at(forms, "/tools/new/http")
    assert "must name a secret" in words(form.send(**typed, password="hunter22"))
    assert "needs the secret pin" in words(form.send(**typed, password="{{secret.pin}}"))
    oauth = {"token_url": "https://a.test/t", "client_id": "us", "client_secret": "{{secret.c}}"}
    form_at(forms, "/tools/pay").send(sign_in="oauth", **oauth)
    config = yaml.safe_load((heddled.root / "tools/pay/tool.yaml").read_text())["config"]
    assert config == {
        "method": "POST",
        "url": "https://a.test",
        "form": {"sum": "{amount}"},
        "oauth": oauth,
    }
