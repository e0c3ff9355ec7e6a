"""A TCP relay on loopback that can hang up around one chosen message."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class WireCutter(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, to_port):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.port, self.to_port = self.server_address[1], to_port
        self.word, self.cuts = None, 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def cut_at(self, word, *, delivered):
        """Once, at the next message from a client that holds `word`. It never hears the answer."""
        self.word, self.delivered = word, delivered


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        cutter, client = self.server, self.request
        with suppress(OSError), socket.create_connection(("127.0.0.1", cutter.to_port)) as server:
            while data := (source := select.select([client, server], [], [])[0][0]).recv(65_536):
                if source is client and cutter.word and cutter.word in data:
                    cutter.word, cutter.cuts = None, cutter.cuts + 1
                    if cutter.delivered:
                        server.sendall(data)
                        server.recv(65_536)
                    return
                (server if source is client else client).sendall(data)
