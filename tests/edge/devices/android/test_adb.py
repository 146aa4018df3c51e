import socketserver
from pathlib import Path
from threading import Thread

import pytest

from sideclaw.edge.devices.android.adb import Adb
from sideclaw.edge.errors import Code
from support.adb import refused


@pytest.mark.parametrize("last_words", [b"", b"STAT\0\0"])
def test_a_phone_that_goes_away_as_a_file_is_pushed_is_offline(last_words):
    class Server(socketserver.StreamRequestHandler):
        def handle(self):
            while length := self.rfile.read(4):
                request = self.rfile.read(int(length, 16))
                self.wfile.write(b"OKAY00040028" if request == b"host:version" else b"OKAY")
                if request == b"sync:":
                    self.rfile.read(len(b"STAT0000/target"))
                    self.wfile.write(last_words)
                    return

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Server) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with refused(Code.OFFLINE, "broke off"):
            Adb(server.server_address[1]).push("phone", Path(__file__), "/target", 30)
        server.shutdown()
