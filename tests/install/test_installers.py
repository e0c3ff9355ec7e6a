"""Both installers, with stand-ins that record what they are asked in place of Docker and such."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
# Debian does not package PowerShell, so install.ps1 is run only where it is at hand.
PWSH = shutil.which("pwsh")
BASICS = "cat chmod cksum cp cut date dirname git grep id mkdir rm sed sh sleep uname"
DOCKER = """#!/bin/sh
echo "docker $*" >> "$RECORD"
case "$*" in
    info) [ -z "$COMPLAINT" ] || { echo "$COMPLAINT" >&2; exit 1; } ;;
    "compose version"*) echo "${COMPOSE:-2.30.1}" ;;
    "compose up"*) cat .env >> "$RECORD"; exit "${UP:-0}" ;;
    "compose ps"*) [ "$(grep -c 'compose ps' "$RECORD")" -gt "${SLOW:-0}" ] && echo healthy ;;
    "compose logs"*) echo "the last words" ;;
esac
"""
INSTALLS_DOCKER = 'cp "$HOME/spare/docker" "$HOME/bin/"'


class Machine:
    def __init__(self, root, script):
        self.root, self.script = root, script
        self.bin, self.folder = root / "bin", root / "my apps" / "heddled"
        for folder in (self.bin, self.folder.parent, root / "spare"):
            folder.mkdir()
        for name in BASICS.split():
            (self.bin / name).symlink_to(shutil.which(name))
        self._program(self.bin / "docker", DOCKER)
        self._program(root / "spare/docker", DOCKER)
        for name, act in {
            "curl": f"echo '{INSTALLS_DOCKER}'",
            "winget": INSTALLS_DOCKER,
            "sudo": 'COMPLAINT= "$@"',
        }.items():
            self._program(self.bin / name, f'#!/bin/sh\necho "{name} $*" >> "$RECORD"\n{act}\n')
        self.source = root / "source"
        for name in ("heddled/app.py", "docs/operating.md", "data/heddled.key", ".dockerignore"):
            (self.source / name).parent.mkdir(parents=True, exist_ok=True)
            (self.source / name).touch()
        for name in ("Dockerfile", "Dockerfile.terminal", "docker-compose.yml", script):
            shutil.copy(PROJECT / name, self.source)
        for name in (".gitignore", "pyproject.toml", "requirements.txt", "README.md"):
            shutil.copy(PROJECT / name, self.source)

    def _program(self, path, text):
        path.write_text(text)
        path.chmod(0o755)

    def commit(self):
        for words in ("init", "add .", "-c user.name=t -c user.email=t@example.com commit -m one"):
            subprocess.run(
                ["git", *words.split()], cwd=self.source, check=True, capture_output=True
            )

    def install(self, piped=False, types=None, cwd=None, **environ):
        """Gives the status and what was printed. With `types`, someone is at a terminal."""
        file, stdin = self.source / self.script, ""
        environ = {"HOME": self.root, **environ}
        ours, theirs = pty.openpty()
        if self.script == "install.ps1":
            iex = f"Get-Content -Raw '{file}' | iex; exit $LASTEXITCODE"
            command = [PWSH, "-NoProfile", *(["-Command", iex] if piped else ["-File", file])]
            stdin, environ["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = types or "", "1"
        else:
            command, stdin = (["sh"], file.read_text()) if piped else (["sh", file], "")
            if types:  # A session's first terminal becomes its /dev/tty.
                command = ["sh", "-c", f'exec 3<>{os.ttyname(theirs)}; exec "$@"', "-", *command]
                os.write(ours, types.encode())
        with os.fdopen(ours), os.fdopen(theirs):
            done = subprocess.run(
                command,
                input=stdin,
                cwd=cwd or self.folder.parent,
                env={"RECORD": self.root / "record", **environ, "PATH": str(self.bin)},
                start_new_session=True,
                capture_output=True,
                text=True,
                timeout=60,
            )
        return done.returncode, done.stdout + done.stderr

    @property
    def record(self):
        return (self.root / "record").read_text() if (self.root / "record").exists() else ""


@pytest.fixture(params=["install.sh", *(["install.ps1"] if PWSH else [])])
def machine(tmp_path, request):
    return Machine(tmp_path, request.param)


def test_it_clones_starts_and_waits(machine):
    machine.commit()

    status, said = machine.install(SLOW="1", HEDDLED_PORT="5010")

    assert status == 0 and "Heddled is ready: http://localhost:5010" in said
    assert (machine.folder / ".git").is_dir() and machine.record.count("compose ps") == 2
    for line in ("compose up -d --build", "COMPOSE_PROFILES=jarvis", "HEDDLED_PORT=5010"):
        assert line in machine.record
    assert "COMPOSE_PROJECT_NAME=heddled-" in machine.record


def test_a_download_is_copied_without_its_key_and_jarvis_can_be_left_out(machine):
    status, said = machine.install(piped=True, HEDDLED_SOURCE=machine.source, HEDDLED_JARVIS="0")

    assert status == 0, said
    assert (machine.folder / "heddled/app.py").exists() and "jarvis" not in machine.record
    assert list((machine.folder / "data").iterdir()) == []


def test_within_a_checkout_it_starts_that_one_and_keeps_its_settings(machine):
    (machine.source / ".env").write_text("HEDDLED_PORT=5020")

    status, said = machine.install(cwd=machine.source)

    assert status == 0 and "http://localhost:5020" in said
    assert (machine.source / ".env").read_text().split() == [
        "HEDDLED_PORT=5020",
        "COMPOSE_PROFILES=jarvis",
    ]


def test_it_never_writes_over_a_folder(machine):
    machine.folder.mkdir()

    status, said = machine.install()

    assert status == 1 and "already there" in said
    assert list(machine.folder.iterdir()) == [] and machine.record == ""


def test_piped_it_asks_for_the_source_and_before_installing_docker(machine):
    (machine.bin / "docker").unlink()

    status, said = machine.install(piped=True, types=f"{machine.source}\ny\n")

    assert status == 0, said
    assert machine.record.startswith(("curl", "winget install")) and "compose up" in machine.record


@pytest.mark.parametrize("types", [None, "\n"], ids=["nobody there", "enter"])
def test_without_a_yes_nothing_is_installed(machine, types):
    (machine.bin / "docker").unlink()

    status, said = machine.install(piped=True, types=types, HEDDLED_SOURCE=machine.source)

    assert status == 1 and "nothing was installed" in said
    assert machine.record == "" and not machine.folder.exists()


@pytest.mark.parametrize(
    ("environ", "words"),
    [
        ({"HEDDLED_SOURCE": ""}, "Set HEDDLED_SOURCE"),
        ({"HEDDLED_SOURCE": "nowhere"}, "could not be taken from nowhere"),
        ({"HEDDLED_PORT": "70000"}, "HEDDLED_PORT must be"),
        ({"COMPLAINT": "Cannot connect"}, "not running"),
        ({"COMPOSE": "v2.9.0"}, "2.24 or newer"),
    ],
)
def test_an_early_failure_says_why_and_leaves_no_folder(machine, environ, words):
    status, said = machine.install(piped=True, **{"HEDDLED_SOURCE": machine.source, **environ})

    assert status == 1 and words in said and not machine.folder.exists()


@pytest.mark.parametrize(
    ("environ", "words"),
    [({"UP": "1"}, "could not start"), ({"SLOW": "9", "HEDDLED_WAIT_S": "0"}, "the last words")],
)
def test_it_is_not_called_ready_unless_it_answers(machine, environ, words):
    status, said = machine.install(**environ)

    assert status == 1 and words in said and "is ready" not in said


def test_sudo_is_used_only_after_a_yes(tmp_path):
    machine = Machine(tmp_path, "install.sh")

    status, said = machine.install(types="n\n", COMPLAINT="permission denied")
    assert status == 1 and "usermod" in said and "sudo" not in machine.record

    assert machine.install(types="y\n", COMPLAINT="permission denied")[0] == 0
    assert "sudo docker compose up" in machine.record


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="needs shellcheck")
def test_shellcheck_finds_nothing():
    command = ["shellcheck", "install.sh", "scripts/check-image"]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout
