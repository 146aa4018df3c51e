"""Cameras that are written out byte by byte, as cheap ones are, and a stand-in for `rpicam-vid`."""

import hashlib
import io
import re
import socket
import sys
from contextlib import suppress
from threading import Thread

from PIL import Image

from support.clips import room


def encoded(image, kind="JPEG", **options):
    image.save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


def photo(seed=0, size=(160, 96), kind="JPEG", **options):
    return encoded(Image.fromarray(room(seed, size)), kind, **options)


def with_thumbnail(jpeg):
    segment = b"JFXX\0\x10" + photo(9, (64, 40))
    return jpeg[:2] + b"\xff\xe0" + (2 + len(segment)).to_bytes(2) + segment + jpeg[2:]


def without_huffman_tables(jpeg):
    return jpeg[: jpeg.index(b"\xff\xc4")] + jpeg[jpeg.index(b"\xff\xda") :]


def response(body, kind="image/jpeg", status=200, length=True, extra=""):
    """`length` is the one to state, True for the right one, or False for none."""
    stated = f"Content-Length: {len(body) if length is True else length}\r\n" if length is not False else ""
    return f"HTTP/1.1 {status} -\r\nContent-Type: {kind}\r\n{stated}{extra}\r\n".encode() + body


def has_digest(request, user, password):
    """Whether `request` answers `DIGEST`."""
    fields = dict(re.findall(r'(\w+)="?([^",\r]*)', request.partition("Authorization: Digest")[2].partition("\n")[0]))

    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    method, path, *_ = [*request.split(), "", ""]
    proof = md5(
        md5(user, "cam", password), "n0", fields.get("nc", ""), fields.get("cnonce", ""), "auth", md5(method, path)
    )
    return fields.get("response") == proof


DIGEST = response(b"", status=401, extra='WWW-Authenticate: Digest realm="cam", nonce="n0", qop="auth"\r\n')


class RawServer:
    """Serves one client at a time. `answer(request)` gives bytes, or yields them.

    With `http=False` it reads no request, and like `rpicam-vid --listen` takes one client in all.
    """

    def __init__(self, answer, *, http=True, host="127.0.0.1"):
        self.answer, self.requests, self._http, self._host = answer, [], http, host

    def url(self, path="", credentials="", scheme="http"):
        return f"{scheme}://{credentials}{self._host}:{self.port}/{path}"

    def _serve(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                if not self._http:
                    self._listener.close()
                with client, suppress(OSError):
                    self.requests.append(request := _request(client) if self._http else "")
                    answer = self.answer(request)
                    for data in [answer] if isinstance(answer, bytes) else answer:
                        client.sendall(data)

    def __enter__(self):
        self._listener = socket.create_server((self._host, 0))
        self.port = self._listener.getsockname()[1]
        Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()


def _request(client):
    with client.makefile("rb") as file:
        head = b"".join(iter(lambda: (line := file.readline()).strip() and line, b"")).decode()
        length = re.search(r"Content-Length: (\d+)", head)
        return f"{head}\r\n{file.read(int(length[1])).decode() if length else ''}"


_RPICAM = """#!{python} -IS
import os, sys, time
given = dict(zip(sys.argv[1:], sys.argv[2:]))
open({log!r}, "w").write(" ".join([str(os.getpid()), *sys.argv[1:]]))
if given["--camera"] != "0":
    sys.exit("[0:00:01.1] INFO Camera libcamera v0.5\\nERROR: *** selected camera is not available ***")
assert (given["--codec"], given["--output"], given["--timeout"]) == ("mjpeg", "-", "0")
while True:
    os.write(1, {jpeg!r})
    time.sleep(0.05)
"""


def install_rpicam(folder, name="rpicam-vid"):
    """Gives the file in which it notes its process id and its arguments."""
    (folder / name).write_text(_RPICAM.format(python=sys.executable, log=str(folder / "called"), jpeg=photo()))
    (folder / name).chmod(0o755)
    return folder / "called"
