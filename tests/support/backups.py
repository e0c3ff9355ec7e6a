"""Backing up a running Heddled, and going back to that."""

from heddled.operations.backups import shelf
from heddled.operations.backups.making import Maker
from heddled.operations.backups.restoring import Restorer


def back_up(heddled):
    maker = Maker(heddled.services.home, heddled.environ, heddled.clock, None)
    return shelf.add(maker, "manual").file


def restore(heddled, file, **options):
    restorer = Restorer(heddled.services.home, heddled.environ, heddled.clock, **options)
    heddled.__exit__()
    try:
        return restorer.restore(file, None).after
    finally:
        heddled.__enter__()
