"""A picture, or the pages of a scan, as upright JPEGs of a size that every model takes.

It decodes what strangers send, so it runs apart. Nothing but the pixels is passed on: no place,
no camera, no thumbnail.
"""

import io
import warnings
from contextlib import closing

from PIL import Image, ImageOps

from heddled.record.errors import BadInput, TooLarge
from heddled.workspace.reading.kinds import is_picture, kind_of

LONGEST_SIDE = 1568  # services scale anything larger down themselves
SHORTEST_SIDE = 32  # and some refuse anything smaller
MOST_PIXELS = 70_000_000  # of which three copies fit in the memory that a reader has
# JPEG is decoded at a fraction of its size, so the largest phone cameras fit.
MOST_JPEG_PIXELS = 250_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF")


def pages_of(content: bytes, name: str, first: int, most: int) -> tuple[list[bytes], int]:
    """At most `most` pages from page `first` on, and how many there are in all."""
    kind = kind_of(content[:4096], name)
    if kind == "PDF":
        return _of_pdf(content, name, first, most)
    if not is_picture(content):
        advice = "Use read_file for it." if kind and content else "Save it as JPEG, PNG or PDF."
        raise BadInput(
            f"{name} is {'neither a picture nor a PDF' if content else 'empty'}. {advice}"
        )
    try:
        return _of_picture(content, name, first, most)
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise BadInput(f"{name} is a damaged or incomplete picture. Ask for a new copy.") from None


def _wanted(name: str, first: int, most: int, count: int) -> range:
    if first > count:
        pages = "1 page" if count == 1 else f"{count:,} pages"
        raise BadInput(f"{name} has {pages}, so there is no page {first}.")
    return range(first - 1, min(first - 1 + most, count))


def _of_pdf(content: bytes, name: str, first: int, most: int) -> tuple[list[bytes], int]:
    from pypdfium2 import PdfiumError

    from heddled.workspace.reading.pdf import open_pdf

    pages = []
    with closing(open_pdf(content, name)) as document:
        for at in _wanted(name, first, most, len(document)):
            try:
                with closing(document[at]) as page:
                    scale = LONGEST_SIDE / max(*page.get_size(), 1)
                    pages.append(_as_jpeg(page.render(scale=scale).to_pil()))
            except PdfiumError:
                raise BadInput(f"Page {at + 1} of {name} is damaged.") from None
        return pages, len(document)


def _of_picture(content: bytes, name: str, first: int, most: int) -> tuple[list[bytes], int]:
    from pi_heif import register_heif_opener

    register_heif_opener()
    Image.MAX_IMAGE_PIXELS = None  # `_upright` holds the limit, and says what it is
    with warnings.catch_warnings(action="ignore"):
        picture = Image.open(io.BytesIO(content), formats=_FORMATS)
        # The further frames of other formats are an animation, or a phone's depth map.
        count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
        pages = []
        for at in _wanted(name, first, most, count):
            if count > 1:
                picture.seek(at)
            pages.append(_as_jpeg(_upright(picture, name)))
    return pages, count


def _upright(picture: Image.Image, name: str) -> Image.Image:
    limit = MOST_JPEG_PIXELS if picture.format in ("JPEG", "MPO") else MOST_PIXELS
    if picture.width * picture.height > limit:
        raise TooLarge(
            f"{name} is {picture.width:,} by {picture.height:,} pixels, and the limit is "
            f"{limit // 10**6} megapixels. Save a smaller copy."
        )
    picture.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
    across, down = picture.info.get("dpi", (1, 1))
    if picture.format == "TIFF" and down and 1.5 < across / down < 2.5:  # a fax's tall pixels
        return picture.resize((picture.width, picture.height * 2))
    return ImageOps.exif_transpose(picture)


def _as_jpeg(picture: Image.Image) -> bytes:
    if picture.mode.startswith("I"):  # 16 bits of grey, which converting would clip to white
        picture = picture.convert("I").point(lambda level: level / 256).convert("L")
    mode = "RGBA" if picture.has_transparency_data else "L" if picture.mode in "1L" else "RGB"
    picture = picture if picture.mode == mode else picture.convert(mode)
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    size = (max(picture.width, SHORTEST_SIDE), max(picture.height, SHORTEST_SIDE))
    paper, saved = Image.new("RGB", size, "white"), io.BytesIO()
    paper.paste(picture, mask=picture if mode == "RGBA" else None)
    paper.save(saved, "JPEG", quality=85)
    return saved.getvalue()


def card_showing(text: str) -> bytes:
    """For testing whether a model can see."""
    from PIL import ImageDraw

    card = Image.new("RGB", (480, 200), "white")
    ImageDraw.Draw(card).text((240, 100), text, "black", anchor="mm", font_size=110)
    return _as_jpeg(card)
