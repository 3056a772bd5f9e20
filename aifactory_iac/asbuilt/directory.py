"""Which of the plan's devices a host name, a MAC or a GUID stands for."""

import re

from aifactory_iac.asbuilt.survey import End
from aifactory_iac.plan import Plan

NOBODY: End = ("", "")

_SEPARATORS = re.compile(r"[:. -]")
_MAC = re.compile(r"[0-9a-f]{12}")


class Directory:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._names: dict[str, End] = {d.name.lower(): (d.name, "") for d in plan.devices}
        self._spellings: dict[str, End] = {}
        self._macs = {mac_in(mac): end for end, mac in plan.identities.macs.items()}
        self._guids = {guid: end for end, guid in plan.identities.guids.items()}

    def by_name(self, name: str) -> End:
        """In any case, and with any domain. A controller's name gives its port too."""
        if name not in self._spellings:
            host = name.partition(".")[0].strip().lower()
            self._spellings[name] = self._names.get(host) or self._controller(host)
        return self._spellings[name]

    def by_mac(self, text: str) -> End:
        mac = mac_in(text) if self._macs else None
        return self._macs.get(mac, NOBODY) if mac else NOBODY

    def by_guid(self, guid: int) -> End:
        return self._guids.get(guid, NOBODY)

    def _controller(self, host: str) -> End:
        """The inventory calls it DEVICE-PORT, and both may hold hyphens."""
        owner = host[:200]
        while owner := owner.rpartition("-")[0]:
            if owner in self._names:
                device, port = self._plan.device[self._names[owner][0]], host[len(owner) + 1 :]
                return (device.name, port) if port in device.ports else NOBODY
        return NOBODY


def mac_in(text: str) -> int | None:
    digits = _SEPARATORS.sub("", text.lower())
    return int(digits, 16) if _MAC.fullmatch(digits) else None
