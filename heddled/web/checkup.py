"""The doctor, handed what other rooms know."""

import asyncio

from heddled.authoring.checks import every_problem
from heddled.definitions.problems import Problem
from heddled.operations.doctor.doctor import Depth, Doctor
from heddled.operations.doctor.report import Check
from heddled.triggers.standing import failing
from heddled.web.services import Services


async def examine(services: Services, depth: Depth, *, serving: bool = True) -> list[Check]:
    async def problems() -> list[Problem]:
        callers = [account.name for account in await services.accounts.every()]
        return await asyncio.to_thread(every_problem, services.home, services.catalogue, callers)

    sandbox = services.jarvis.sandbox
    doctor = Doctor(services.home, services.engine, sandbox, problems, failing, serving)
    return await doctor.examine(depth)
