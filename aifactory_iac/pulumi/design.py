"""A site that is planned and checked, and the stack's word on what may be done to it."""

from collections import defaultdict
from functools import cached_property
from os import PathLike

import pulumi

from aifactory_iac.checks import validate
from aifactory_iac.errors import AifactoryError, InputError, quoted
from aifactory_iac.intent.hosts import Host
from aifactory_iac.plan import Plan
from aifactory_iac.planner import plan_site
from aifactory_iac.provider.config import KEYS, SECRET_KEYS, Config
from aifactory_iac.provider.resource import Checks
from aifactory_iac.pulumi.intents import Intents
from aifactory_iac.site import Site, load_site

Source = str | PathLike[str] | Site | Plan


class Design(Intents):
    def __init__(self, site: Source) -> None:
        """Raises `pulumi.RunError`, which Pulumi shows without a traceback."""
        try:
            self.config = _stack_config()
            if not isinstance(site, Plan):
                site = plan_site(site if isinstance(site, Site) else load_site(site))
            verdict = validate(site)
            verdict.require()
            accepted = (finding for proof in verdict.proofs for finding in proof.accepted)
            failures = (f"{message} Accepted: {reason}" for _, message, reason in accepted)
            self.checks = Checks(site=site.site.name, failures=tuple(failures))
            super().__init__(site)
        except AifactoryError as error:
            raise pulumi.RunError(str(error)) from None

    @cached_property
    def units(self) -> dict[int, list[Host]]:
        """The equipment of each. Unit 0 is what all share."""
        units = defaultdict(list)
        for device in self.plan.devices:
            if not device.is_switch and device.name in self.hosts:
                units[device.unit].append(self.hosts[device.name])
        return dict(sorted(units.items()))

    def pods_of(self, part: int | str | None) -> set[int]:
        pods = {device.pod for device in self.plan.devices}
        if part in (None, "cluster"):
            return set() if part else pods
        if str(part) not in map(str, pods):
            remedy = f"Name a pod from 0 to {max(pods)}, or `cluster`."
            raise pulumi.RunError(f"The site has no part {quoted(part)}. {remedy}")
        return {int(str(part))}


def _stack_config() -> Config:
    values = {}
    for key in KEYS:
        if (value := pulumi.runtime.get_config(f"aifactory:{key}")) is None:
            continue
        if key in SECRET_KEYS and not pulumi.runtime.is_config_secret(f"aifactory:{key}"):
            remedy = "Set it again with `pulumi config set --secret`."
            raise InputError("it stands in clear in the stack", remedy, key=(f"aifactory:{key}",))
        values[key] = value
    return Config.of(values)
