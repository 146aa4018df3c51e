"""Runs a practice phone until Ctrl-C. SIGUSR1 restarts it, and SIGUSR2 switches wireless debugging on again."""

import argparse
import signal
from contextlib import suppress

from sideclaw.edge.practice.phone import PracticePhone


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sideclaw.edge.practice", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="the port to listen on, at 127.0.0.1 (default: a free one)")
    parser.add_argument("--announce", action="store_true", help="answer mDNS on loopback, as a phone does on Wi-Fi")
    arguments = parser.parse_args()
    port = arguments.port
    if not 0 <= port <= 65535:
        parser.error("--port must be from 0 to 65535")
    try:
        phone = PracticePhone(port=port, announced=arguments.announce)
    except OSError as error:
        parser.exit(1, f"Cannot listen on port {port}: {error.strerror}. Choose another --port, or leave it out.\n")

    def reboot(*_: object) -> None:
        phone.reboot()
        print("It has restarted, and wireless debugging is off.", flush=True)

    def switch_on(*_: object) -> None:
        phone.change_port()
        print(f"Wireless debugging is on, at {phone.address}.", flush=True)

    signal.signal(signal.SIGUSR1, reboot)
    signal.signal(signal.SIGUSR2, switch_on)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), phone:
        print(f"The practice phone is at {phone.address}. Ctrl-C stops it. To use it:")
        print(f"  sideclaw pair android {phone.address}", flush=True)
        while True:
            signal.pause()


if __name__ == "__main__":
    main()
