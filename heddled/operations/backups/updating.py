"""The backup that comes before a database is migrated."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from heddled.definitions.home import Home
from heddled.definitions.settings import Settings
from heddled.operations.backups import shelf
from heddled.operations.backups.faults import disk_failures_in_words
from heddled.operations.backups.keeper import PASSPHRASE, passphrase_in
from heddled.operations.backups.making import NOT_MADE, Maker
from heddled.record.clock import Clock
from heddled.record.errors import HeddledError, Unavailable
from heddled.record.sealing import CannotUnseal, Key
from heddled.store import copying
from heddled.store.settings import sealed_setting

logger = logging.getLogger(__name__)


def back_up_before_migration(home: Home, environ: Mapping[str, str], clock: Clock) -> None:
    maker = Maker(home, environ, clock, None)
    try:
        made = shelf.add(replace(maker, passphrase=_passphrase(maker)), "before-update")
    except HeddledError as error:
        raise Unavailable(
            f"The database needs updating for this release, and is backed up first. {error} "
            "The database is as it was."
        ) from error
    logger.warning("Updating the database. It was first backed up to %s", made.file)


def _passphrase(maker: Maker) -> str | None:
    with disk_failures_in_words(NOT_MADE):
        key = Key(maker.key_text())
    with copying.transaction_on(copying.address_of(maker.home.database, maker.environ)) as conn:
        try:
            stored = sealed_setting(conn, key, PASSPHRASE)
        except CannotUnseal:
            return passphrase_in(Settings({}, {}, maker.environ, frozenset([PASSPHRASE])))
    return passphrase_in(Settings({PASSPHRASE: stored} if stored else {}, {}, maker.environ))
