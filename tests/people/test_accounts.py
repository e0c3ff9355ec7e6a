import asyncio

import pytest

from heddled.app import open_heddled
from heddled.definitions.home import Home
from heddled.record.errors import BadInput, Conflict
from tests.support.clock import FakeClock

pytestmark = pytest.mark.anyio
PASSWORD = "long enough"


@pytest.fixture
async def services(tmp_path):
    async with open_heddled(Home(tmp_path), {}, FakeClock()) as opened:
        yield opened


async def test_of_many_who_claim_at_once_one_becomes_the_admin(services):
    claims = (services.accounts.claim(f"person{n}", PASSWORD) for n in range(6))

    results = await asyncio.gather(*claims, return_exceptions=True)

    assert sum(isinstance(result, Conflict) for result in results) == 5
    assert [account.role for account in await services.accounts.every()] == ["admin"]


@pytest.mark.parametrize(("given", "kept"), [("Asia/Tokyo", "Asia/Tokyo"), ("../Mars", None)])
async def test_the_claim_takes_the_browsers_time_zone_if_it_is_one(services, given, kept):
    await services.accounts.claim("owner", PASSWORD, given)

    assert (await services.store.read(services.engine.vault.load)).get("timezone") == kept


@pytest.mark.parametrize(
    ("name", "password"), [("a b", PASSWORD), ("a:b", PASSWORD), ("ann", "short")]
)
async def test_a_bad_name_or_password_leaves_it_unclaimed(services, name, password):
    with pytest.raises(BadInput):
        await services.accounts.claim(name, password)
    assert not await services.accounts.claimed()


async def test_an_accent_in_a_name_is_the_same_however_it_is_typed(services):
    await services.accounts.claim("Jose\u0301", PASSWORD)

    for typed in ("Jose\u0301", "jos\u00e9"):
        assert (await services.doorman.with_password(typed, PASSWORD, "")).name == "jos\u00e9"


async def test_a_key_cannot_take_a_persons_name(services):
    await services.accounts.claim("owner", PASSWORD)

    with pytest.raises(Conflict, match="already a person"):
        await services.accounts.add_key("Owner")


async def test_the_only_admin_cannot_be_suspended(services):
    await services.accounts.claim("owner", PASSWORD)

    with pytest.raises(Conflict, match="only admin"):
        await services.accounts.suspend("owner")


async def test_a_sign_in_ends_by_itself_after_thirty_days(services):
    cookie = await services.doorman.sign_in(await services.accounts.claim("owner", PASSWORD))

    services.engine.clock.advance(29 * 86400)
    assert await services.doorman.with_cookie(cookie)
    services.engine.clock.advance(86400)
    assert await services.doorman.with_cookie(cookie) is None
