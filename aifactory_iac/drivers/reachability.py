"""Whether devices answer and would be trusted. No login is tried and no pin is filed."""

import socket
import ssl
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from aifactory_iac.common.errors import DeviceError
from aifactory_iac.drivers.tls import Mode, Trust

# Most of the time goes into waiting for devices that are off.
_AT_ONCE = 128


class Obstacle(Enum):
    NO_ANSWER = auto()
    PORT_CLOSED = auto()
    UNTRUSTED = auto()
    NO_PIN = auto()
    OTHER_PIN = auto()
    UNREADABLE_CERTIFICATE = auto()


class Service(NamedTuple):
    device: str
    address: tuple[str, int]
    trust: Trust | None
    """None for a port without TLS."""


def obstacles(services: Sequence[Service], seconds: float) -> list[Obstacle | None]:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(pool.map(lambda service: _obstacle(service, seconds), services))


def _obstacle(service: Service, seconds: float) -> Obstacle | None:
    device, address, trust = service
    try:
        with socket.create_connection(address, seconds) as plain:
            if not trust:
                return None
            is_unpinned = not trust.pin_file(device).exists()
            if is_unpinned and trust.mode is Mode.PINNED:
                return Obstacle.NO_PIN
            mode = Mode.INSECURE if is_unpinned and trust.mode is Mode.PIN_NEW else trust.mode
            # Without an id, it keeps no track of the pin.
            reader = replace(trust, mode=mode, id_of=lambda _: None)
            context = reader.context(device, address, seconds)
            context.wrap_socket(plain, server_hostname=address[0]).close()
    except ssl.SSLCertVerificationError:
        return Obstacle.UNTRUSTED if mode is Mode.VERIFY else Obstacle.OTHER_PIN
    except (ConnectionRefusedError, ssl.SSLError):
        return Obstacle.PORT_CLOSED
    except OSError:
        return Obstacle.NO_ANSWER
    except DeviceError:
        return Obstacle.UNREADABLE_CERTIFICATE
    return None
