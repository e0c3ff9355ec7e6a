import io

import pytest
from PIL import Image

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.reading.pictures import pages_of
from tests.support.pictures import page_numbers, phone_photo, saved, scan


def seen(content, first=1, most=5):
    pages, count = pages_of(content, "it", first, most)
    return [Image.open(io.BytesIO(page)) for page in pages], count


def test_a_large_phone_photo_comes_upright_small_and_without_its_tags():
    (photo,), _ = seen(phone_photo((8000, 6000)))

    assert photo.size == (1176, 1568)
    assert (photo.getpixel((1100, 10)), photo.getpixel((10, 1500))) == ((0,) * 3, (255,) * 3)
    assert not photo.getexif()


@pytest.mark.parametrize(
    ("mode", "colour", "kind", "grey"),
    [
        ("RGBA", (0, 0, 0, 0), "PNG", 255),
        ("I;16", 128 * 256, "PNG", 128),
        ("CMYK", (0, 0, 0, 255), "JPEG", 0),
        ("1", 1, "TIFF", 255),
        ("L", 90, "GIF", 90),
        ("L", 90, "BMP", 90),
        ("RGB", (90, 90, 90), "WEBP", 90),
        ("RGB", (90, 90, 90), "AVIF", 90),
    ],
)
def test_every_way_of_saving_keeps_its_look(mode, colour, kind, grey):
    (picture,), _ = seen(saved(Image.new(mode, (60, 8), colour), kind))

    assert picture.size == (60, 32)
    assert picture.getpixel((3, 3))[0] == pytest.approx(grey, abs=4)


@pytest.mark.parametrize("kind", ["PDF", "TIFF"])
def test_a_scan_comes_some_pages_at_a_time(kind):
    pages, count = seen(scan(7, kind), first=6)

    assert (page_numbers(pages), count) == ([6, 7], 7)
    with pytest.raises(BadInput, match="has 7 pages, so there is no page 8"):
        seen(scan(7, kind), first=8)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "is empty"),
        (b"Dear Jo", "Use read_file"),
        (phone_photo()[:900], "damaged or incomplete picture"),
        (b"\0\0\0\x18ftypheic" + bytes(50), "damaged or incomplete picture"),
        (b"%PDF-1.7 and no more", "damaged or incomplete PDF"),
    ],
    ids=range(5),
)
def test_what_cannot_be_looked_at_says_why(content, said):
    with pytest.raises(BadInput, match=said):
        seen(content)


def test_too_many_pixels_are_refused_from_the_heading_alone():
    heading = saved(Image.new("1", (12_000, 11_000)), "PNG")[:100]

    with pytest.raises(TooLarge, match="12,000 by 11,000 pixels, and the limit is 70 mega"):
        seen(heading)
