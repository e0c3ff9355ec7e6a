"""Files on their way from a browser."""

from litestar.datastructures import UploadFile

from heddled.record.errors import BadInput, TooLarge
from heddled.web.visit import Visit
from heddled.workspace.attachments import Upload
from heddled.workspace.folder import safe_name

FORM_BYTES = 100_000  # what a form adds to the files in it
_MOST_AT_ONCE = 100


async def uploads(request: Visit, most: int) -> list[Upload]:
    """What the form's field `files` holds."""
    sent = (await request.form()).getall("files", []) if "form" in request.content_type[0] else []
    files = [each for each in sent if isinstance(each, UploadFile) and each.filename]
    if len(files) > most:
        raise TooLarge(f"That is {len(files)} files. Send at most {most} at a time.")
    # A browser sends the quotes in a name as %22.
    return [Upload(safe_name(f.filename.replace("%22", '"')), await f.read()) for f in files]


async def required_uploads(request: Visit, most: int = _MOST_AT_ONCE) -> list[Upload]:
    if files := await uploads(request, most):
        return files
    raise BadInput("Choose a file first.")
