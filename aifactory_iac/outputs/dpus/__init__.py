"""`dpus/`: the program for the Arm sides, their settings, and `bf.cfg`, which installs both."""

import json
from collections.abc import Iterator
from importlib import resources

from aifactory_iac.common.trees import Tree
from aifactory_iac.intent.controllers import arm_settings, dpu_folder
from aifactory_iac.outputs.files import File
from aifactory_iac.outputs.yaml_text import HEADING
from aifactory_iac.plan import Plan
from aifactory_iac.site import ComputeGroup

PROGRAM_FILE = "dpus/aifactory-arm"

_PROGRAM = "/usr/local/sbin/aifactory-arm"
_BF_CFG = """\
{heading}# Append this to NVIDIA's image. Its installer has the new system at /mnt.

bfb_modify_os()
{{
cat >/mnt{path} <<'END_OF_PROGRAM'
{program}END_OF_PROGRAM
chmod 755 /mnt{path}
chroot /mnt {path} install <<'END_OF_SETTINGS'
{settings}END_OF_SETTINGS
}}

# After the card's firmware is updated. The power cycle that follows an install brings these in.
bfb_post_install()
{{
mlxconfig --dev "$cx_pcidev" --yes set {firmware}
}}
"""


def files(plan: Plan) -> Iterator[File]:
    if groups := [compute for compute in plan.compute_groups if compute.arm_sides]:
        yield File(PROGRAM_FILE, program())
    for compute in groups:
        folder, cards = dpu_folder(compute), list(map(arm_settings, compute.arm_sides))
        yield from card_files(compute, folder)
        # One image serves all of a node's cards, so it cannot set up cards that differ.
        alike = all(card[key] == cards[0][key] for card in cards for key in ("firmware", "links"))
        yield File(f"{folder}/bf.cfg", _bf_cfg(cards[0]) if alike else HEADING)


def card_files(compute: ComputeGroup, folder: str) -> Iterator[File]:
    for card in map(arm_settings, compute.arm_sides):
        yield File(f"{folder}/{card['name']}.json", _text(card))


def program() -> str:
    source = (resources.files(__name__) / "arm.py").read_text(encoding="utf-8")
    return f"#!/usr/bin/python3\n{HEADING}{source}"


def _bf_cfg(settings: Tree) -> str:
    firmware = " ".join(f"{name}={value}" for name, value in settings["firmware"].items())
    parts = {"program": program(), "settings": _text(settings), "firmware": firmware}
    return _BF_CFG.format(heading=HEADING, path=_PROGRAM, **parts)


def _text(settings: Tree) -> str:
    return json.dumps(settings, indent=2) + "\n"
