"""The BMC that answers is the one that the settings are for.

Redfish has no free field that every maker offers, so the host name tells, and the records tell
which name a run gave it.
"""

import re

from aifactory_iac.common.errors import quoted
from aifactory_iac.drivers.consent import ConsentError, is_allowed
from aifactory_iac.drivers.redfish.network import find_management_port
from aifactory_iac.drivers.redfish.resources import part
from aifactory_iac.drivers.redfish.session import BmcSession

_CHECK = "It was not changed. Check its address and the inventory."
_WHERE = (
    "`bmc_allow` (`dpu_allow` for a DPU) and run the playbook `bmcs` (`dpus`),"
    " or to `aifactory:bmcAllow` in Pulumi"
)


def require_same_bmc(session: BmcSession) -> None:
    name, site = session.client.name, session.client.endpoint.site
    if not site:
        return
    named = part(session.record.get("named"))
    present = str(find_management_port(session).get("HostName") or "").lower().partition(".")[0]
    if present == named.get("name"):
        if named.get("site") == site:
            return
        cause = f"it is {present}, of the site {quoted(named.get('site'))}, not of {quoted(site)}"
        condition, word = "If the site was renamed,", f"{site}:was-{named.get('site')}"
    elif _is_another(present, name.lower()):
        cause = f"what answers at its address is called {quoted(present)}"
        condition, word = "If that is the same machine,", word_for_rename(present, name.lower())
    else:
        return
    if not is_allowed(word, session.allow):
        raise ConsentError(name, cause, f"{_CHECK} {condition}", word, _WHERE)


def record_name(session: BmcSession, name: str) -> None:
    if site := session.client.endpoint.site:
        session.remember("named", {"site": site, "name": name.lower()})


def word_for_rename(old: str, new: str) -> str:
    """Without the end that the names share, so that one word serves a renamed site."""
    was, is_now = old.split("-"), new.split("-")
    while min(len(was), len(is_now)) > 1 and was[-1] == is_now[-1]:
        del was[-1], is_now[-1]
    return f"{'-'.join(is_now)}:was-{'-'.join(was)}"


def _is_another(present: str, wanted: str) -> bool:
    """A planned name has a number and ends in its port. `gb200nvl-bmc` is the factory's."""
    port = re.escape(wanted.rpartition("-")[2])
    return present != wanted and bool(re.search(rf"\d-(.*-)?{port}$", present))
