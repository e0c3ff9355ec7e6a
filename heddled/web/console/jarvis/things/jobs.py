"""Jobs: every schedule that came from Jarvis, and what is left of today's budget."""

from litestar import get, post
from litestar.params import FromPath

from heddled.definitions.realm import is_jarvis
from heddled.jarvis.jobs import jobs
from heddled.record.errors import Conflict, NotFound
from heddled.record.labels import in_words
from heddled.store import triggers
from heddled.triggers import controls
from heddled.turns import purse
from heddled.web.access import ADMINS
from heddled.web.jarvis_gate import require_on
from heddled.web.rendering import Page, done, page, url
from heddled.web.visit import Visit


@get("/jarvis/jobs", access=ADMINS)
async def show_jobs(request: Visit) -> Page:
    await require_on(request)
    engine = request.services.engine
    today = await engine.store.read(
        lambda conn: purse.of_today(conn, engine.vault.load(conn), engine.clock.now())
    )
    found = await jobs(engine, request.services.jarvis.shelf)
    return await page(request, "jarvis/things/jobs.html", jobs=found, today=today)


@post("/jarvis/jobs/{trigger_id:str}", access=ADMINS)
async def pause_or_resume(request: Visit, trigger_id: FromPath[str]) -> Page:
    await require_on(request)
    engine, pausing = request.services.engine, await request.field("do") == "pause"
    if not is_jarvis((await engine.store.read(triggers.get, trigger_id)).agent):
        raise NotFound("That is not a schedule of Jarvis's.")
    found = await jobs(engine, request.services.jarvis.shelf)
    job = next((job for job in found if job.trigger_id == trigger_id), None)
    if job and job.also_yours and not pausing:
        raise Conflict(f"Your own {in_words(job.agent)} runs this now, so it would run twice.")
    verb = controls.pause if pausing else controls.resume
    await engine.store.write(verb, engine, trigger_id, request.who.name)
    return done(request, url(request, "jarvis", "jobs"), "Paused." if pausing else "Resumed.")


ROUTES = [show_jobs, pause_or_resume]
