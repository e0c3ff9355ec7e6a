"""The Models tab: a key and an address for each service, and prices of one's own."""

import asyncio
import re

from litestar import get, post

from heddled.authoring.releases import published_versions
from heddled.definitions.catalogue import AgentEntry
from heddled.definitions.setting_values import PRICE_PARTS, parse_price
from heddled.definitions.settings import fit_to_show
from heddled.models.services import SERVICES, STAND_IN
from heddled.operations.findings import Finding
from heddled.operations.probes import Probes
from heddled.record.errors import BadInput
from heddled.store.settings import BadSetting
from heddled.web.access import ADMINS
from heddled.web.console.numbers import read_number
from heddled.web.console.settings.fields import Attempt, Field, in_labels, save, show
from heddled.web.console.settings.model_services import fields_of, service_rows
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit

_SERVICE = re.compile(r"[a-z0-9_-]{1,40}")
_MODEL = re.compile(r"[a-z0-9_-]{1,40}/[^\s<]{1,200}")
JUDGE = Field(
    "judge_model", "Model", "Left empty, each assistant’s own model judges it.", "service/model"
)


@get("/settings/models", access=ADMINS)
async def show_models(request: Visit) -> Page:
    return await _tab(request, Attempt(request.query_params.get("service", "")))


@post("/settings/models", access=ADMINS)
async def save_service(request: Visit) -> Page:
    name = _service_name(await request.field("form"))
    attempt = await save(request, name, fields_of(name))
    if attempt.error:
        return await _tab(request, attempt, 400)
    if await request.field("test"):
        return await _tab(request, Attempt(name, finding=await _test(request, name)))
    return done(request, url(request, "settings", "models"), "Saved.")


@post("/settings/models/own", access=ADMINS)
async def add_service(request: Visit) -> Page:
    name, address = await request.field("name"), await request.field("address")
    store, vault = request.services.store, request.services.engine.vault
    try:
        plain = _service_name(name)
        if plain in SERVICES or f"{plain}_base_url" in await store.read(vault.names, "setting"):
            raise BadInput(f"There is already a service called {plain}. Open it in the list.")
        key = (await request.field("key")).strip() or None
        changes = {f"{plain}_base_url": address, f"{plain}_api_key": key}
        await store.write(vault.change_settings, changes, by=request.who.name)
    except BadInput as error:
        typed = {"name": name, "address": fit_to_show(address)}
        return await _tab(request, Attempt("own service", typed, _reason(error)), 400)
    opened = url(request, "settings", "models", service=plain)
    return done(request, opened, f"Added. Its models are called {plain}/NAME.")


@post("/settings/models/judge", access=ADMINS)
async def choose_judge(request: Visit) -> Page:
    attempt = await save(request, "own judge", [JUDGE])
    if attempt.error:
        return await _tab(request, attempt, 400)
    return done(request, url(request, "settings", "models"), "Saved.")


@post("/settings/models/prices", access=ADMINS)
async def set_price(request: Visit) -> Page:
    typed = {name: (await request.field(name)).strip() for name in ("model", *PRICE_PARTS)}
    store, vault = request.services.store, request.services.engine.vault
    try:
        if not _MODEL.fullmatch(typed["model"]):
            raise BadInput("Write the model as service/model, such as azure/my-deployment.")
        price = " ".join(
            f"{p}={read_number(typed[p], euros=True)}" for p in PRICE_PARTS if typed[p]
        )
        await store.write(vault.set_setting, f"price.{typed['model']}", price, by=request.who.name)
    except BadInput as error:
        return await _tab(request, Attempt("own price", typed, _reason(error)), 400)
    return done(request, url(request, "settings", "models"), "Saved the price.")


@post("/settings/models/prices/remove", access=ADMINS)
async def remove_price(request: Visit) -> Page:
    store, vault = request.services.store, request.services.engine.vault
    name = f"price.{await request.field('model')}"
    await store.write(vault.remove, "setting", name, by=request.who.name)
    return done(request, url(request, "settings", "models"), "Removed the price.")


def _service_name(typed: str) -> str:
    name = typed.strip().lower()
    if not _SERVICE.fullmatch(name) or name == STAND_IN:
        raise BadInput("A service's name is up to 40 letters and digits, with no spaces.")
    return name


def _reason(error: BadInput) -> str:
    if isinstance(error, BadSetting) and error.name.endswith("_base_url"):
        return f"The address cannot be used. {error.reason}"
    return error.reason if isinstance(error, BadSetting) else str(error)


async def _test(request: Visit, name: str) -> Finding:
    engine = request.services.engine
    model = (await request.field("test_model")).strip().removeprefix(f"{name}/")
    if not model:
        return Finding(False, "Fill in which of its models to test with.")
    probes = Probes(engine, await request.services.settings(), request.who.name)
    return in_labels(await probes.model(f"{name}/{model}"), fields_of(name))


async def _tab(request: Visit, attempt: Attempt, status: int = 200) -> Page:
    services = request.services
    settings = await services.settings()
    agents = await asyncio.to_thread(services.catalogue.agents)
    published = await services.store.read(published_versions, services.engine.versions)
    agents += [AgentEntry(version.agent.name, "", version, ()) for version in published]
    prices = {
        name.removeprefix("price."): parse_price(value)
        for name, value in sorted(settings.stored.items())
        if name.startswith("price.")
    }
    return await page(
        request,
        "settings/models.html",
        status,
        services=service_rows(agents, settings, attempt),
        prices=prices,
        judge=show(JUDGE, settings, attempt),
        attempt=attempt,
        tested_with=await request.field("test_model"),
    )


ROUTES = [show_models, save_service, add_service, choose_judge, set_price, remove_price]
