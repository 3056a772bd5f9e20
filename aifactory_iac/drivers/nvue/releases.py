"""The release that a switch runs."""

import re

from aifactory_iac.common.errors import DeviceError, shortened
from aifactory_iac.drivers.nvue.client import Client, RefusedError

# From "Upgrade Requirements" in each release's notes.
_OLDEST_THAT_CAN_INSTALL = {"5.15": "5.12", "5.16": "5.14", "5.17": "5.15", "5.18": "5.16"}


class WrongReleaseError(DeviceError):
    def __init__(self, switch: str, running: str, wanted: str) -> None:
        self.running = running or "unknown"
        runs = f"runs Cumulus Linux {running}" if running else "does not say which release it runs"
        remedy = (
            "It was not changed. Run aifactory.iac.upgrade, correct `cumulus` or `releases`"
            " in the site file, or turn the release check off."
        )
        super().__init__(switch, f"it {runs}, and its config is for {wanted}", remedy)


def running_release(client: Client) -> str:
    """Empty if it does not say, as before 5.13."""
    try:
        return shortened(str(client.state("system/version").get("product-release", "")))
    except RefusedError:
        return ""


def is_within(running: str, wanted: str) -> bool:
    """5.16.1 is within 5.16, and 5.16.10 is not within 5.16.1."""
    return f"{running}.".startswith(f"{wanted}.")


def is_later_patch(running: str, wanted: str) -> bool:
    (series, _, patch), (wanted_series, _, least) = running.rpartition("."), wanted.rpartition(".")
    return series == wanted_series and f"{patch}{least}".isdecimal() and int(patch) > int(least)


def is_before(running: str, release: str) -> bool:
    """A switch that does not say what it runs is not known to be."""
    ours, theirs = ([*map(int, re.findall(r"[0-9]+", text))] for text in (running, release))
    return bool(ours) and ours < theirs


def require_upgrade_path(switch: str, running: str, wanted: str) -> None:
    oldest = _OLDEST_THAT_CAN_INSTALL.get(wanted.rpartition(".")[0], "")
    if is_before(running, oldest):
        cause = f"it runs {running}, and {wanted} installs only from {oldest} or later"
        remedy = "It was not changed. Upgrade it to a release between, or reinstall it with ONIE."
        raise DeviceError(switch, cause, remedy)


def require_release(client: Client, wanted: str) -> None:
    if not is_within(running := running_release(client), wanted):
        raise WrongReleaseError(client.name, running, wanted)
