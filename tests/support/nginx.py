"""A real nginx in front of a Heddled, set up as the manual says."""

import re
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import trustme

from tests.support.far_end import closed_port

NGINX = Path("/usr/sbin/nginx")
MANUAL = Path(__file__).parents[2] / "docs" / "operating.md"


@contextmanager
def nginx(folder, upstream, *, bare=False, tls=False):
    """Yields the address of /helpers. `bare` leaves out all but `proxy_pass`."""
    if not NGINX.exists():
        pytest.skip("nginx is not installed")
    location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    location = location.replace("http://127.0.0.1:5005", upstream)
    if bare:
        location = f"location /helpers/ {{ proxy_pass {upstream}; }}"
    address = f"127.0.0.1:{closed_port()}"
    listen = f"listen {address};"
    if tls:
        pem = trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem
        pem.write_to_path(folder / "tls.pem")
        listen = f"listen {address} ssl; ssl_certificate tls.pem; ssl_certificate_key tls.pem;"
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;"
        + "".join(f"{kind}_temp_path t;" for kind in kinds)
        + f"server {{ {listen} {location} }} }}"
    )
    process = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    try:
        while not (folder / "nginx.pid").exists():  # written once it listens
            with suppress(subprocess.TimeoutExpired):
                pytest.fail(f"nginx ended with status {process.wait(0.01)}")
        yield f"{'https' if tls else 'http'}://{address}/helpers"
    finally:
        process.kill()
        process.wait()


def set_public_url(heddled, url):
    """Through the form, after which it counts at once."""
    form = {"form": "place", "public_url": url}
    assert heddled.api.post("/settings", data=form).status_code == 303
