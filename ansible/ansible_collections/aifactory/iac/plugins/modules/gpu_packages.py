"""Runs on a GPU server: finds the packages that go with its driver."""

import re
from typing import Any

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = """
module: gpu_packages
short_description: Find the packages at exactly the GPU driver's version
version_added: 0.3.0
author: The aifactory project
description:
  - Fabric Manager and IMEX refuse any driver but their own. A source names them with the driver's
    branch, like C(nvidia-fabricmanager-570), or without.
  - It installs nothing, and reports a change if something is missing. Then it fetches apt's lists.
attributes:
  check_mode:
    description: It leaves apt's lists as they are, so it cannot tell if a source lacks one.
    support: partial
options:
  driver:
    description: The driver's version.
    type: str
    required: true
  of_driver:
    description: The packages that must have that version, without the branch.
    type: list
    elements: str
    required: true
  others:
    description: The packages that may have any version.
    type: list
    elements: str
    required: true
  optional:
    description: Packages that are left out if no source has them, or if they would displace others.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Find Fabric Manager
  aifactory.iac.gpu_packages:
    driver: 580.82.07
    of_driver: [nvidia-fabricmanager]
    others: [nvlsm]
"""

RETURN = """
has:
  description: Which of the optional packages are installed, or are to be.
  returned: success
  type: list
  elements: str
install:
  description: What is missing, as apt takes it.
  returned: success
  type: list
  elements: str
hold:
  description: What must be held once that is installed, so that apt never upgrades only a part.
  returned: success
  type: list
  elements: str
remove:
  description: What stands in its way, being the same program under another name.
  returned: success
  type: list
  elements: str
"""


def upstream(version: str) -> str:
    """Without the epoch and the packager's revision."""
    return re.sub(r"^\d+:|-[^-]*$", "", version)


class Packages:
    def __init__(self, module: AnsibleModule) -> None:
        self._module, self.driver = module, str(module.params["driver"])
        form = "${db:Status-Status} ${Package} ${Version}\n"
        rows = (line.split() for line in self._run("dpkg-query", "--show", "--showformat", form))
        self.installed = {row[1]: row[2] for row in rows if row[0] == "installed"}

    def installed_as(self, package: str) -> list[str]:
        return [n for n in self.installed if re.fullmatch(rf"{re.escape(package)}(-\d+)?", n)]

    def fits(self, package: str) -> bool:
        return any(upstream(self.installed[n]) == self.driver for n in self.installed_as(package))

    def offer(self, package: str) -> str:
        """`name=version` of one that fits the driver, or nothing."""
        names = (package, f"{package}-{self.driver.partition('.')[0]}")
        fitting = (f"{n}={v}" for n, v in self.offers(*names) if upstream(v) == self.driver)
        return next(fitting, "")

    def offers(self, *names: str) -> list[tuple[str, str]]:
        rows = (
            line.replace(" ", "").split("|") for line in self._run("apt-cache", "madison", *names)
        )
        return [(name, version) for name, version, origin in rows if origin.endswith("Packages")]

    def can_add(self, name: str) -> bool:
        code, _, _ = self._module.run_command(
            ["apt-get", "install", "--simulate", "--no-remove", "--no-install-recommends", name]
        )
        return bool(code == 0)

    def to_hold(self, added: list[str]) -> list[str]:
        """The driver too, since NVIDIA's daemons do not depend on it.

        Ubuntu's ready-built modules must follow the kernel, and it upgrades its daemons with them.
        """
        if not added or any(name.startswith("linux-modules-nvidia-") for name in self.installed):
            return []
        driver = (name for name, own in self.installed.items() if upstream(own) == self.driver)
        return sorted({*added, *driver})

    def fetch_lists(self) -> None:
        """A source that is down matters only if it has what is missing."""
        self._module.run_command(["apt-get", "update"])

    def _run(self, *command: str) -> list[str]:
        _, out, _ = self._module.run_command(list(command), check_rc=True)
        return str(out).splitlines()


def main() -> None:
    names = {"type": "list", "elements": "str", "required": True}
    options: dict[str, Any] = {
        "driver": {"type": "str", "required": True},
        "of_driver": names,
        "others": names,
        "optional": {"type": "list", "elements": "str", "default": []},
    }
    module = AnsibleModule(options, supports_check_mode=True)
    packages = Packages(module)
    exact = [name for name in module.params["of_driver"] if not packages.fits(name)]
    others = [name for name in module.params["others"] if name not in packages.installed]
    optional = [name for name in module.params["optional"] if name not in packages.installed]
    if (exact or others or optional) and not module.check_mode:
        packages.fetch_lists()
    others += filter(packages.can_add, optional)
    has = [name for name in module.params["optional"] if name in (*packages.installed, *others)]
    if module.check_mode or not (exact or others):
        missing = exact + others
        module.exit_json(changed=bool(missing), has=has, install=missing, remove=[], hold=[])

    found = {name: packages.offer(name) for name in exact}
    lacking = [f"{name} {packages.driver}" for name, offer in found.items() if not offer]
    lacking += [name for name in others if not packages.offers(name)]
    if lacking:
        module.fail_json(
            msg=f"apt offers no {', '.join(lacking)}. Add the source that the driver came from,"
            " such as NVIDIA's CUDA repository, and see that `apt-get update` reaches it."
        )
    remove = [
        name
        for package, offer in found.items()
        for name in packages.installed_as(package)
        if name != offer.partition("=")[0]
    ]
    hold = packages.to_hold([offer.partition("=")[0] for offer in found.values()])
    install = [*found.values(), *others]
    module.exit_json(changed=True, has=has, install=install, remove=remove, hold=hold)


if __name__ == "__main__":
    main()
