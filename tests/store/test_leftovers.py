from heddled.store import chat_links, leftovers, tables
from tests.support.heddled import ADMIN


def test_a_row_that_is_renewed_while_it_is_being_tidied_away_stays(timed):
    store, now = timed.services.store, timed.clock.now()
    expired = tables.chat_codes, leftovers.kinds(now + 10)[tables.chat_codes]
    timed.run(store.write(chat_links.put_code, ADMIN, "old", now + 10))
    found = timed.run(store.read(leftovers.find, *expired))
    assert len(found) == 1

    timed.run(store.write(chat_links.put_code, ADMIN, "new", now + 20))
    timed.run(store.write(leftovers.remove, *expired, found))

    assert timed.run(store.write(chat_links.use_code, "new", now)) == ADMIN
