"""A switch's config as few and short Pulumi values, in which Pulumi can still show a change.

A file backend serializes every value of the state twice for each resource that changes, and newer
CLIs do so in a preview too. Most of a config is ports that differ only in name and address, so
what they share is kept once, as a profile, and each port is one line of one text.
"""

import json
import re
import shlex
from collections import Counter
from collections.abc import Mapping

from aifactory_iac.common.trees import Tree, at, merged
from aifactory_iac.pulumi.provider.resource import as_text

_PORTS = "interface ports (name, profile, own settings)"
_PROFILE = "interface profile "
_PORT = re.compile(r"(swp|bond)[a-z0-9]+")
_OWN = ("description", "ipv4", "ipv6", "bond", "evpn")
_FEWEST_IN_A_PROFILE = 4


def stanzas(config: Tree) -> dict[str, str]:
    """By the first two words of their path, such as `system ntp`: the settings as JSON."""
    profiles, lines = _by_profile(at(config, "interface"))
    result = {f"{_PROFILE}{number}": text for text, number in profiles.items()}
    result |= {_PORTS: "".join(lines.values())} if lines else {}
    for section, content in config.items():
        if not (isinstance(content, dict) and content):
            result[shlex.quote(section)] = as_text(content)
            continue
        for key, part in content.items():
            if section != "interface" or key not in lines:
                result[shlex.join((section, key))] = as_text(part)
    return result


def from_stanzas(settings: Mapping[str, str]) -> Tree:
    """Raises `ValueError`."""
    config: Tree = {}
    for path, text in settings.items():
        if path == _PORTS:
            ports = (_port(line, settings) for line in text.splitlines())
            config.setdefault("interface", {}).update(ports)
        elif not path.startswith(_PROFILE):
            *above, key = shlex.split(path)
            place = config
            for word in above:
                place = place.setdefault(word, {})
            place[key] = json.loads(text)
    return config


def _port(line: str, settings: Mapping[str, str]) -> tuple[str, Tree]:
    name, number, own = line.split(" ", 2)
    if (profile := settings.get(f"{_PROFILE}{number}")) is None:
        raise ValueError(f"{name} has the profile {number}, which `settings` lacks")
    return name, merged(json.loads(profile), json.loads(own))


def _by_profile(interfaces: Tree) -> tuple[dict[str, int], dict[str, str]]:
    """The number of each profile, by its text; and the line of each port that is near to one."""
    names = [n for n, own in interfaces.items() if _PORT.fullmatch(n) and isinstance(own, dict)]
    shared = {
        name: as_text({key: part for key, part in interfaces[name].items() if key not in _OWN})
        for name in sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(9), name))
    }
    common = (text for text, n in Counter(shared.values()).items() if n >= _FEWEST_IN_A_PROFILE)
    profiles = {text: number for number, text in enumerate(common, 1)}
    trees = {text: json.loads(text) for text in profiles}
    lines = {}
    for name, text in shared.items():
        # A port with one other setting keeps its profile, so that a preview shows that setting.
        near = [text] if text in profiles else profiles
        patches = [(as_text(_patch(trees[own], interfaces[name])), profiles[own]) for own in near]
        if patches:
            patch, number = min(patches, key=lambda pair: len(pair[0]))
            if text in profiles or len(patch) < len(text):
                lines[name] = f"{name} {number} {patch}\n"
    return profiles, lines


def _patch(base: Tree, wanted: Tree) -> Tree:
    """What `merged` must lay on `base` to make it `wanted`."""
    patch: Tree = {key: None for key in base if key not in wanted}
    for key, value in wanted.items():
        if (old := base.get(key)) != value:
            are_trees = isinstance(old, dict) and isinstance(value, dict)
            patch[key] = _patch(base[key], value) if are_trees else value
    return patch
