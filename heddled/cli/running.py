"""`serve` and `worker`."""

from __future__ import annotations

import gc
import logging
import signal
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from heddled.cli.common import say, with_heddled

if TYPE_CHECKING:
    import asyncio

    from heddled.definitions.settings import Settings
    from heddled.web.services import Services

logger = logging.getLogger(__name__)


@click.command()
@click.option("--no-worker", is_flag=True, help="Only take messages; `heddled worker` runs them.")
def serve(no_worker: bool) -> None:
    """Run the console, the API and the worker."""
    from heddled.app import make_worker, warm_up
    from heddled.web.server import address_of, listen, serving
    from heddled.web.site import SiteOnDemand

    async def run(services: Services) -> None:
        stop = _prepare_to_run()
        settings = await _start_the_log(services)
        if services.home.in_container:  # Docker forwards to one address, whatever is stored.
            settings = replace(settings, stored={})
        host = str(settings.get("heddled_host"))
        listener = listen(host, int(str(settings.get("heddled_port"))))
        # The worker stops first, so that callers who are waiting still get their answers.
        async with AsyncExitStack() as parts:
            await parts.enter_async_context(serving(SiteOnDemand(), services, listener))
            if not no_worker:
                await parts.enter_async_context(make_worker(services).working())
                await warm_up(services)
            gc.freeze()  # what is loaded by now stays, so the collector need not keep walking it
            await _announce(services, address_of(listener))
            await _log_what_is_wrong(services)
            await stop.wait()
            say("Stopping. Unfinished turns carry on at the next start.")

    with_heddled(run)


@click.command()
def worker() -> None:
    """Run turns, without the console or the API."""
    from heddled.app import make_worker, warm_up

    async def run(services: Services) -> None:
        stop = _prepare_to_run()
        await _start_the_log(services)
        async with make_worker(services).working():
            await warm_up(services)
            say(f"The worker is running for {services.home.root}")
            await _log_what_is_wrong(services)
            await stop.wait()

    with_heddled(run)


async def _start_the_log(services: Services) -> Settings:
    from importlib.metadata import version

    from heddled.cli.log import log_everything
    from heddled.operations.doctor.database import name_of
    from heddled.operations.logbook import log_events

    settings = await services.settings()
    log_everything(settings)
    services.store.listeners.append(log_events)
    logger.info("Heddled %s starts on %s.", version("heddled"), name_of(services.store.address))
    return settings


async def _log_what_is_wrong(services: Services) -> None:
    from heddled.operations.doctor.doctor import Depth
    from heddled.web.checkup import examine

    for check in await examine(services, Depth.GLANCE):
        # A worker may be about to start, and a delivery's error may quote what it carried.
        if check.status == "failed" and check.area not in ("worker", "deliveries"):
            logger.warning("%s %s", check.summary, check.fix)
    for entry in services.catalogue.agents():
        if entry.version is None:
            logger.warning("The files of %s have a mistake. See it: heddled check", entry.name)


def _prepare_to_run() -> asyncio.Event:
    """Returns the event that a signal to stop will set."""
    import asyncio

    _allow_many_connections()
    # A turn makes hundreds of objects, and next to no cycles. The middle generation is kept small,
    # because walking ten young ones at once held every stream up for a tenth of a second.
    gc.set_threshold(8000, 1, 50)
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
    return stop


def _allow_many_connections() -> None:
    """Each conversation in flight holds two sockets, and macOS starts with room for 256."""
    try:
        import resource
    except ImportError:  # Windows has no such limit
        return
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 10_240)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


async def _announce(services: Services, address: str) -> None:
    say(f"Heddled is running at {address}")
    say(f"Its files are in {services.home.root}")
    if not await services.accounts.claimed():
        say("Open it and claim it now: the first to arrive becomes the admin.")


COMMANDS = [serve, worker]
