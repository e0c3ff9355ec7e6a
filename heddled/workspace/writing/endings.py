"""Endings that promise a kind of file that we cannot make."""

from heddled.record.errors import BadInput

_INSTEAD = {
    "doc docm dot dotx odt rtf pages wpd epub xps": "End the name in .docx or .pdf.",
    "xls xlsm xlsb xlt xltx ods numbers slk dif parquet db sqlite sqlite3 mdb accdb": (
        "End the name in .xlsx or .csv."
    ),
    "ppt pptx pptm pps ppsx odp": "Write the slides as headings and lists in a .docx or .pdf file.",
    "png jpg jpeg gif webp bmp tif tiff heic avif ico psd": (
        "A drawing can be written as .svg, and figures as a table in .xlsx."
    ),
    "zip gz tgz tar bz2 xz 7z rar zst": "Write each file by itself.",
    "msg pst": "Write the message as .eml or .txt.",
    "mp3 wav m4a ogg flac mp4 mov avi mkv webm exe dll msi dmg lnk ttf otf vsdx": (
        "The kinds that can be made are .docx, .xlsx, .pdf, .csv and text."
    ),
}


def ending_of(name: str) -> str:
    _, dot, ending = name.rstrip(". ").rpartition(".")
    return ending.lower() if dot else ""


def check_makeable(ending: str) -> None:
    for endings, advice in _INSTEAD.items():
        if ending in endings.split():
            raise BadInput(f"A .{ending} file cannot be made. {advice}")
