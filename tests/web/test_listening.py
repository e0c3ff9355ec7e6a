import socket
import subprocess
import sys

from heddled.web.server import listen
from tests.support.kit import together


def test_a_connection_sends_small_pieces_at_once():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_the_api_needs_nothing_of_the_console():
    program = "import sys, heddled.web.site; print('heddled.web.console' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


def test_the_console_is_there_at_its_first_visit(command):
    _, api = command.serve(command.add_admin())

    assert api.get("/api/agents").json() == []
    assert {each.status_code for each in together(api.get, ["/agents", "/tools"])} == {200}
