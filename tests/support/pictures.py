"""Photos and scans as people's devices save them."""

import io

from PIL import Image


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def phone_photo(size=(400, 300)):
    """Stored on its side, with a tag that says so. Upright, its top half is black."""
    picture, tags = Image.new("RGB", size, "white"), Image.Exif()
    picture.paste("black", (0, 0, size[0] // 2, size[1]))
    tags[0x0112], tags[0x010F] = 6, "Phonemaker"
    return saved(picture, "JPEG", exif=tags)


def scan(count, kind="PDF"):
    """Page N is grey of level 20 N."""
    first, *rest = (Image.new("L", (210, 297), 20 * page) for page in range(1, count + 1))
    return saved(first, kind, save_all=True, append_images=rest)


def page_numbers(pictures):
    return [round(picture.getpixel((20, 20))[0] / 20) for picture in pictures]
