"""Export and import of an assistant with its tests, for the console and the command line alike.

The files are `authoring`'s and the tests are `replay`'s, and those two do not know each other.
"""

import asyncio
from dataclasses import dataclass
from functools import partial

from heddled.authoring import bundles
from heddled.authoring.author import Actor
from heddled.authoring.bundles import Bundle
from heddled.authoring.bundles_arriving import Parts
from heddled.authoring.claude_folder.finding import in_zip
from heddled.record.errors import BadInput
from heddled.replay.files import Written, from_yaml, import_tests, to_yaml
from heddled.replay.rehiding import for_export
from heddled.web import claude_import
from heddled.web.bundle_contents import Contents, contents_of
from heddled.web.services import Services


@dataclass(frozen=True)
class Exported:
    name: str
    content: bytes
    contents: Contents


async def export(services: Services, agent: str, *, with_tests: bool) -> Exported:
    version = await asyncio.to_thread(services.catalogue.version, agent)
    parts = Parts.of(version)
    owners = [each.name for each in parts.agents] if with_tests else []
    tests = [test for owner in owners for test in await for_export(services.engine, owner)]
    secrets = (await services.settings()).sensitive_values()

    def pack() -> bytes:
        bundle = Bundle(version, to_yaml(tests).encode() if tests else None)
        return bundles.pack(bundle, secrets)

    content = await asyncio.to_thread(pack)
    return Exported(bundles.file_name(agent), content, contents_of(parts, len(tests)))


async def bring_in(
    services: Services, by: Actor, content: bytes, *, for_real: bool, model: str | None = None
) -> Contents:
    """Without `for_real` it writes nothing, and refuses whatever files the import would."""
    if found := await asyncio.to_thread(in_zip, content):
        return await claude_import.bring_in(services, by, found, for_real=for_real, model=model)
    if model:
        raise BadInput("An exported assistant keeps its own model. Change it after the import.")
    bundle, parts, tests = await asyncio.to_thread(_open, content)
    settings = await services.settings()
    arrival = await services.author.consider_import(by, bundle.version)
    if for_real:
        add_tests = partial(
            import_tests, engine=services.engine, tests=tests, by=by.name, updating=False
        )
        await services.author.take_import(by, bundle.version, add_tests)
    return contents_of(parts, len(tests), arrival, settings, bundle.left_out)


def _open(content: bytes) -> tuple[Bundle, Parts, list[Written]]:
    bundle = bundles.unpack(content)
    parts = Parts.of(bundle.version)
    tests = from_yaml(bundle.tests, bundles.TESTS) if bundle.tests else []
    agents = {agent.name for agent in parts.agents}
    if stray := next((test for test in tests if test.agent not in agents), None):
        raise BadInput(f"{stray.place}: This test is for an assistant that is not in the file.")
    return bundle, parts, tests
