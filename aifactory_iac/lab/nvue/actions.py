"""The requests about a switch's release, its images and its reboot."""

from collections.abc import Callable
from functools import partial
from http import HTTPStatus

from aifactory_iac.common.trees import Tree, at
from aifactory_iac.lab.nvue.switch import Switch
from aifactory_iac.lab.server import HttpError


def state(switch: Switch, path: list[str]) -> Tree | None:
    match path:
        case ["system", "version"]:
            return {"product-release": switch.images.release}
        case ["system", "image"]:
            return switch.images.shown()
        case ["system", "image", "files"]:
            return switch.images.files
        case ["action"]:
            return switch.jobs.states
        case ["action", number]:
            return switch.jobs.states.get(number)
    return None


def start(switch: Switch, path: list[str], body: Tree) -> int:
    action = next(iter(body), "")
    work = _work(switch, [*path, action], at(body, action, "parameters"))
    if not work or at(body, action).get("state") != "start":
        raise HttpError(HTTPStatus.BAD_REQUEST, f"The action {action!r} cannot be started so.")
    return switch.jobs.start(work)


def _work(switch: Switch, words: list[str], parameters: Tree) -> Callable[[], None] | None:
    images = switch.images
    match words, parameters:
        case ["system", "image", "@fetch"], {"remote-url": str(url)}:
            return partial(images.fetch, url)
        case ["system", "image", "files", name, "@install"], _ if name in images.files:
            return partial(images.install, name)
        case ["system", "image", "files", name, "@delete"], _ if name in images.files:
            return partial(images.delete, name)
        case ["system", "image", "@boot-next"], {"partition": str(partition)}:
            return partial(images.boot_next, partition)
        case ["system", "@reboot"], _ if parameters == {switch.quirks.reboot_flag: True}:
            return switch.reboot
    return None
