"""The folder that holds everything of one Heddled."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from heddled.record.errors import Unavailable

FOLDERS = ("agents", "tools", "work", "jarvis", "var", "data")
WORKBENCH = "workbench"
TRASH = "var/trash"


def is_own_folder(path: str) -> bool:
    """By its spelling alone: the home, a folder above it, or any of its folders but work/."""
    parts = posixpath.normpath(path.replace("\\", "/")).split("/")
    return set(parts) in ({"."}, {".."}) or (parts[0] in FOLDERS and parts[0] != "work")


@dataclass(frozen=True)
class Home:
    root: Path
    # In Docker, `data/` is a volume that `down -v` deletes. This is then the host's own `data/`.
    host_data: Path | None = None

    @classmethod
    def find(cls, environ: Mapping[str, str], start: Path) -> "Home":
        """`HEDDLED_ROOT`, else the nearest folder upward that holds `agents/`, else `start`."""
        start = start.resolve()
        if named := environ.get("HEDDLED_ROOT"):
            root = (start / Path(named).expanduser()).resolve()
        else:
            root = next((f for f in (start, *start.parents) if (f / "agents").is_dir()), start)
        host_data = environ.get("HEDDLED_HOST_DATA")
        return cls(root, root / host_data if host_data else None)

    def make_folders(self) -> None:
        for name in FOLDERS:
            folder = self.root / name
            try:
                folder.mkdir(mode=0o700 if name == "data" else 0o777, parents=True, exist_ok=True)
            except OSError as error:
                raise Unavailable(
                    f"The folder {folder} cannot be made: {error.strerror}. "
                    "Set HEDDLED_ROOT to a folder that this user may write to."
                ) from error

    @property
    def agents(self) -> Path:
        return self.root / "agents"

    @property
    def tools(self) -> Path:
        return self.root / "tools"

    def deletions(self) -> list["Home"]:
        """What each deletion put in the trash, which is laid out as it was in the home."""
        return [Home(folder) for folder in sorted((self.root / TRASH).glob("*/"))]

    @property
    def jarvis(self) -> "Home":
        return Home(self.root / "jarvis")

    @property
    def workbench(self) -> Path:
        return self.jarvis.root / WORKBENCH

    @property
    def database(self) -> Path:
        return self.root / "data" / "heddled.db"

    @property
    def key_file(self) -> Path:
        return self.lasting / "heddled.key"

    @property
    def backups(self) -> Path:
        return self.lasting / "backups"

    @property
    def lasting(self) -> Path:
        """The folder for what must outlive the database."""
        return self.host_data or self.root / "data"

    @property
    def in_container(self) -> bool:
        return self.host_data is not None

    @property
    def packages(self) -> Path:
        """Where the container installs what `tools/requirements.txt` lists."""
        return self.root / "var" / "packages"
