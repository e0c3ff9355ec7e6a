import os
import site
import subprocess
import sys
import venv
from pathlib import Path
from zipfile import ZipFile

import httpx2
from hatchling.builders.wheel import WheelBuilder

PROJECT = Path(__file__).parents[2]


def test_the_wheel_alone_serves_the_example_in_any_folder(tmp_path):
    (wheel,) = WheelBuilder(str(PROJECT)).build(directory=str(tmp_path), versions=["standard"])
    assert all(name.startswith("heddled") for name in ZipFile(wheel).namelist())
    python, folder = tmp_path / "venv/bin/python", tmp_path / "Mijn bedrijf é"
    venv.create(tmp_path / "venv", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
    subprocess.run([*pip, "--quiet", "--no-index", "--no-deps", wheel], check=True)
    # The libraries are borrowed. A path in a .pth file brings no .pth, so not the checkout.
    (installed,) = tmp_path.glob("venv/lib/*/site-packages")
    (installed / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    folder.mkdir()
    there = {"cwd": folder, "env": {"PATH": os.defpath, "HEDDLED_PORT": "0"}, "encoding": "utf-8"}

    def run(*words):
        return subprocess.check_output([python.with_name(words[0]), *words[1:]], **there)

    assert str(installed) in run("python", "-c", "import heddled; print(heddled.__file__)")
    run("heddled", "init")
    serve = [python.with_name("heddled"), "serve"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, **there) as server:
        try:
            address = next(line for line in server.stdout if "running at" in line).split()[-1]
            page = httpx2.get(address, follow_redirects=True, trust_env=False)
            style = page.text.partition('rel="stylesheet" href="')[2].partition('"')[0]
            css = httpx2.get(page.url.join(style), trust_env=False)
            reply = run("heddled", "chat", "billing_support", "Is invoice F-2231 paid?")
        finally:
            server.terminate()
            server.communicate()

    assert page.status_code == 200 and "text/css" in css.headers["content-type"]
    assert "F-2231" in reply and "paid" in reply
    assert server.returncode == 0 and (folder / "data/heddled.key").exists()
