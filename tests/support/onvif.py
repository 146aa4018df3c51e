"""A stand-in ONVIF camera on loopback. It checks each request against the namespaces and elements of the WSDLs."""

import hashlib
import socket
from base64 import b64decode, b64encode
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from threading import Thread
from xml.etree.ElementTree import fromstring

from support.raw_cameras import DIGEST, RawServer, has_digest, response

DEVICE = "http://www.onvif.org/ver10/device/wsdl"
MEDIA, MEDIA2 = (f"http://www.onvif.org/ver{version}/media/wsdl" for version in (10, 20))
SCHEMA = "http://www.onvif.org/ver10/schema"
PATHS = {DEVICE: "/onvif/device_service", MEDIA: "/onvif/Media", MEDIA2: "/onvif/Media2"}
PROFILES = [("thumb", "a", 160, 90), ("sub", "a", 640, 360), ("main", "a", 2560, 1440), ("mid", "a", 1280, 720)]


def envelope(body):
    spaces = f'xmlns:e="http://www.w3.org/2003/05/soap-envelope" xmlns:tt="{SCHEMA}"'
    return f"<e:Envelope {spaces}><e:Body>{body}</e:Body></e:Envelope>".encode()


def fault(code):
    subcode = f"<e:Subcode><e:Value>ter:{code}</e:Value></e:Subcode>"
    body = envelope(f"<e:Fault><e:Code><e:Value>e:Sender</e:Value>{subcode}</e:Code></e:Fault>")
    return response(body, "application/soap+xml", 400)


class OnvifCamera(RawServer):
    """`takes` is "token", "digest" or "both". With no `services` it is from before ONVIF 2.0."""

    def __init__(self, login, *, takes="token", services=(MEDIA, MEDIA2), stream="rtsp://10.9.9.9:8554/{}"):
        super().__init__(self._answer)
        self.login, self.takes, self.services, self.stream, self.profiles = login, takes, services, stream, PROFILES
        self.skew, self.names = timedelta(days=-9000), "10.9.9.9"

    def _answer(self, request):
        root = fromstring(request.partition("\r\n\r\n")[2].encode())
        call = root.find("{*}Body")[0]
        space, action = call.tag[1:].split("}")
        if request.split()[1] != PATHS[space]:
            return response(b"", status=404)
        if action != "GetSystemDateAndTime":
            if self.takes != "token" and not has_digest(request, *self.login):
                return DIGEST
            if self.takes != "digest" and not self._has_token(root):
                return fault("NotAuthorized")
        if not (content := getattr(self, f"_{action}")(call, space)):
            return fault("ActionNotSupported")
        return response(
            envelope(f'<{action}Response xmlns="{space}">{content}</{action}Response>'), "application/soap+xml"
        )

    def _has_token(self, root):
        user, proof, nonce, created = (
            root.findtext(f".//{{*}}{n}") for n in ("Username", "Password", "Nonce", "Created")
        )
        if not user or abs(datetime.fromisoformat(created) - datetime.now(UTC) - self.skew) > timedelta(minutes=1):
            return False
        digest = hashlib.sha1(b64decode(nonce) + (created + self.login[1]).encode()).digest()
        return (user, proof) == (self.login[0], b64encode(digest).decode())

    def _GetSystemDateAndTime(self, call, space):  # noqa: N802
        now = datetime.now(UTC) + self.skew
        time, date = (
            "".join(f"<tt:{name}>{getattr(now, name.lower())}</tt:{name}>" for name in names)
            for names in (("Hour", "Minute", "Second"), ("Year", "Month", "Day"))
        )
        clock = f"<tt:UTCDateTime><tt:Time>{time}</tt:Time><tt:Date>{date}</tt:Date></tt:UTCDateTime>"
        return f"<SystemDateAndTime>{clock}</SystemDateAndTime>"

    def _GetServices(self, call, space):  # noqa: N802
        entry = "<Service><Namespace>{}</Namespace><XAddr>http://{}{}</XAddr></Service>"
        return "".join(entry.format(each, self.names, PATHS[each]) for each in self.services)

    def _GetCapabilities(self, call, space):  # noqa: N802
        return (
            f"<Capabilities><tt:Media><tt:XAddr>http://{self.names}{PATHS[MEDIA]}</tt:XAddr></tt:Media></Capabilities>"
        )

    def _GetProfiles(self, call, space):  # noqa: N802
        names = ("tt:VideoSourceConfiguration", "tt:VideoEncoderConfiguration")
        source, encoder = names if space == MEDIA else ("VideoSource", "VideoEncoder")
        bare = space == MEDIA2 and call.find(f"{{{MEDIA2}}}Type") is None

        def configured(sensor, width, height):
            size = f"<tt:Resolution><tt:Width>{width}</tt:Width><tt:Height>{height}</tt:Height></tt:Resolution>"
            both = f"<{source}><tt:SourceToken>{sensor}</tt:SourceToken></{source}><{encoder}>{size}</{encoder}>"
            return "" if bare else both if space == MEDIA else f"<Configurations>{both}</Configurations>"

        return "".join(f'<Profiles token="{token}">{configured(*rest)}</Profiles>' for token, *rest in self.profiles)

    def _GetStreamUri(self, call, space):  # noqa: N802
        uri = self.stream.format(call.findtext(f"{{{space}}}ProfileToken"))
        if space == MEDIA2:
            return call.findtext(f"{{{MEDIA2}}}Protocol") == "RTSP" and f"<Uri>{uri}</Uri>"
        asked = call.findtext(f"{{{MEDIA}}}StreamSetup/{{{SCHEMA}}}Transport/{{{SCHEMA}}}Protocol")
        return asked == "RTSP" and f"<MediaUri><tt:Uri>{uri}</tt:Uri></MediaUri>"


def probe_match(xaddrs, scopes="onvif://www.onvif.org/name/Front%20door onvif://www.onvif.org/hardware/C1"):
    match = f"<ProbeMatch><Scopes>{scopes}</Scopes><XAddrs>{xaddrs}</XAddrs></ProbeMatch>"
    return envelope(f'<ProbeMatches xmlns="http://schemas.xmlsoap.org/ws/2005/04/discovery">{match}</ProbeMatches>')


@contextmanager
def answering_probes(monkeypatch, *answers):
    """Discovery asks this socket on loopback, in place of the network, and gets `answers`."""
    from sideclaw.edge.streams.onvif import discovery

    def serve():
        with suppress(OSError):
            while (asked := listener.recvfrom(65_536))[0]:
                if fromstring(asked[0]).findtext(".//{*}Probe/{*}Types") == "dn:NetworkVideoTransmitter":
                    for answer in answers:
                        listener.sendto(answer, asked[1])

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        monkeypatch.setattr(discovery, "GROUP", listener.getsockname())
        monkeypatch.setattr(discovery, "SECONDS", 0.6)
        monkeypatch.setattr(socket, "if_nameindex", lambda: [(socket.if_nametoindex("lo"), "lo")])
        Thread(target=serve, daemon=True).start()
        yield
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RD)
