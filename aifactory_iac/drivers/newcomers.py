"""Meeting the device that has taken another's place."""

import ssl

from aifactory_iac.drivers.endpoint import UnreachableError
from aifactory_iac.drivers.tls import Trust
from aifactory_iac.drivers.waiting import patiently

_REQUEST_SECONDS = 10


def meet(
    device: str, address: tuple[str, int], trust: Trust, seconds: float, *, check: bool
) -> bool:
    """Wait for it to answer, and put its certificate in the old one's place. Whether that differs.

    The old pin stays until then, so that no other run believes whatever answers meanwhile.
    """

    def certificate() -> str:
        try:
            return ssl.get_server_certificate(address, timeout=_REQUEST_SECONDS)
        except OSError as error:
            cause = f"no answer from {address[0]}:{address[1]} ({error.strerror or 'timed out'})"
            remedy = "Check its power and its management cable, and any MAC listed for it."
            raise UnreachableError(device, cause, remedy) from None

    try:
        return trust.renew(
            device, patiently(certificate, bool, 0 if check else seconds), check=check
        )
    except UnreachableError:
        if check:
            return True
        raise
