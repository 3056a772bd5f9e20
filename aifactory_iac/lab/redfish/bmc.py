"""What a BMC and its host do when they are told to."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus
from secrets import token_hex

from aifactory_iac.common.trees import Tree
from aifactory_iac.lab.redfish.accounts import Accounts
from aifactory_iac.lab.redfish.firmware import Firmware
from aifactory_iac.lab.redfish.mockups import ROOT, Mockup
from aifactory_iac.lab.redfish.quirks import Quirks
from aifactory_iac.lab.redfish.store import (
    RedfishError,
    Store,
    bad_value,
    check_shape,
    inside,
    merge,
    message,
)

_SETTINGS = ("@Redfish.Settings", "SettingsObject")
_ILO_STATE = ("Oem", "Hpe", "ConfigurationSettings")
_APPLY_TIME = "@Redfish.SettingsApplyTime"
_STOPS = ("ForceOff", "GracefulShutdown", "PowerCycle")
_STARTS = ("On", "ForceOn", "PowerCycle")
_RESTARTS = ("ForceRestart", "GracefulRestart")
_ON_STANDBY_POWER = re.compile("BMC|CPLD|ERoT|FPGA")


@dataclass
class Task:
    polls_left: int
    finish: Callable[[], object]


class Bmc:
    def __init__(self, mockup: Mockup) -> None:
        self.store, self.quirks, self.lock = Store(mockup), Quirks(), threading.RLock()
        self.accounts = Accounts(self.store, self.quirks)
        self.firmware = Firmware(self.store)
        self.is_dead = False
        self.cards: list[Bmc] = []
        """The DPUs that get their power from this one's host."""
        self.resets: list[str] = []
        self.tasks: dict[str, Task] = {}
        self._next_mode = ""
        self._job: Callable[[], None] | None = None
        self._job_task = ""
        systems = self.store.members(self.store.linked(ROOT, "Systems"))
        hosts = (s for s in systems if inside(self.store[s], "Actions", "#ComputerSystem.Reset"))
        self.system = next(hosts, "")
        self.bios = self.store.linked(self.system, "Bios")
        self.card = self.store.linked(self.system, "Oem", "Nvidia")

    @property
    def is_on(self) -> bool:
        return self.store[self.system].get("PowerState") == "On"

    def status(self) -> Tree:
        is_new = self.accounts.administrator in self.accounts.must_change
        detail = self.store[self.card].get("Mode") or f"host {'on' if self.is_on else 'off'}"
        state = "off" if self.is_dead else "new" if is_new else "configured"
        return {"state": state, "detail": detail}

    def patch(self, uri: str, changes: Tree) -> str | None:
        """The task's URI, if the change is a job for the next boot."""
        store = self.store
        if len(inside(changes, "NTP", "NTPServers") or ()) > self.quirks.most_ntp_servers:
            raise bad_value("NTPServers", changes["NTP"]["NTPServers"])
        for owner in (self.bios, self.system):
            settings = store.linked(owner, *_SETTINGS)
            if uri == settings:
                return self._stage(owner, settings, changes)
            if uri == owner and changes.keys() & {"Attributes", "Boot"}:
                if settings:
                    text = "These properties are set in the resource's settings object."
                    raise RedfishError(HTTPStatus.METHOD_NOT_ALLOWED, "PropertyNotWritable", text)
                if self.quirks.has_one_job:
                    return self._schedule(lambda: merge(store.edit(uri), changes))
        is_port = "IPv4Addresses" in store[uri]
        writable: Tree = {"IPv4StaticAddresses": []} if is_port else {}
        check_shape(store[uri] | writable, changes)
        merge(resource := store.edit(uri), changes)
        if is_port and inside(resource, *_ILO_STATE):
            resource["Oem"]["Hpe"]["ConfigurationSettings"] = "SomePendingReset"
        elif is_port:
            _use_addresses(resource)
        return None

    def _stage(self, owner: str, settings: str, changes: Tree) -> str | None:
        resource = self.store[owner]
        time = inside(changes, _APPLY_TIME, "ApplyTime")
        if time and time not in (inside(resource, _SETTINGS[0], "SupportedApplyTimes") or ()):
            raise bad_value("ApplyTime", time)
        changes = {name: value for name, value in changes.items() if name != _APPLY_TIME}
        check_shape(resource, changes)
        task = self._schedule(lambda: None) if self.quirks.has_one_job else None
        merge(self.store.edit(settings), changes)
        return task

    def _schedule(self, finish: Callable[[], None]) -> str:
        if self._job:
            text = "Pending configuration values are already committed."
            raise RedfishError(HTTPStatus.BAD_REQUEST, "SYS011", text)
        self._job = finish
        body = {"TaskState": "Starting", "Oem": {"Dell": {"JobState": "Scheduled"}}}
        self._job_task = self.store.add(self._task_collection, f"JID_{token_hex(6)}", body)
        return self._job_task

    def _delete_job(self, job: str) -> None:
        """The values that it would have set go with it."""
        if not (self._job and self._job_task.endswith(f"/{job}")):
            raise bad_value("JobID", job)
        self.store.remove(self._job_task)
        self._job = None
        self.store.edit(self.store.linked(self.bios, *_SETTINGS))["Attributes"] = {}

    @property
    def _task_collection(self) -> str:
        return self.store.linked(self.store.linked(ROOT, "Tasks"), "Tasks")

    def act(self, action: str, body: Tree) -> str | None:
        """The task's URI, if it takes one."""
        match action, body:
            case "#ComputerSystem.Reset", {"ResetType": str(kind)}:
                self._reset(kind)
            case "#Mode.Set", {"Mode": str(mode)}:
                self._next_mode = mode
            case "#HostRshim.Set", {"HostRshim": str(state)}:
                self.store.edit(self.card)["HostRshim"] = state
            case "#UpdateService.SimpleUpdate", {
                "ImageURI": str(image),
                "Targets": [str(target)],
            } if "Mode" in self.store[self.card]:
                return self._install(image, f"/{target.lstrip('/')}")
            case "#UpdateService.SimpleUpdate", {"ImageURI": str(image)}:
                return self.update(self._simple_update, image.rpartition("/")[2])
            case "#DellJobService.DeleteJobQueue", {"JobID": str(job)}:
                self._delete_job(job)
            case "#Manager.Reset", {"ResetType": str(kind)}:
                self._restart(f"BMC {kind}", lambda name: "BMC" in name)
            case "#NvidiaChassis.AuxPowerReset", {"ResetType": str(kind)} if not self.is_on:
                self._restart(kind, lambda _: True)
            case _:
                text = f"The action {action[1:]} is not supported with these parameters."
                raise RedfishError(HTTPStatus.BAD_REQUEST, "ActionNotSupported", text)
        return None

    def update(self, target: str, image: str) -> str:
        """The task's URI."""
        if any(task.polls_left >= 0 for task in self.tasks.values()):
            text = "An update is in progress."
            raise RedfishError(HTTPStatus.BAD_REQUEST, "UpdateInProgress", text)
        return self.start_task(target, lambda: self.firmware.stage(image))

    @property
    def _simple_update(self) -> str:
        actions = self.store[self.firmware.service]["Actions"]
        return str(actions["#UpdateService.SimpleUpdate"]["target"])

    def _restart(self, kind: str, activates: Callable[[str], bool]) -> None:
        self.resets.append(kind)
        self.firmware.activate(activates)
        for resource in self.store.changed.values():
            if inside(resource, *_ILO_STATE) == "SomePendingReset":
                resource["Oem"]["Hpe"]["ConfigurationSettings"] = "Current"
                _use_addresses(resource)
        self.accounts.sessions.clear()
        self.quirks.silent_for = self.quirks.silent_after_restart

    def start_task(self, target: str, finish: Callable[[], object]) -> str:
        body = {"TaskState": "Running", "TaskStatus": "OK", "Payload": {"TargetUri": target}}
        uri = self.store.add(self._task_collection, f"lab{len(self.tasks)}", body)
        self.tasks[uri] = Task(self.quirks.task_polls, finish)
        return uri

    def advance(self, uri: str) -> None:
        """A task's time passes as it is watched."""
        task = self.tasks[uri]
        task.polls_left -= 1
        if task.polls_left != -1:
            return
        try:
            if self.quirks.tasks_fail:
                raise RedfishError(HTTPStatus.BAD_REQUEST, "TransferFailed", "The transfer failed.")
            task.finish()
        except RedfishError as error:
            reasons = error.response.body["error"]["@Message.ExtendedInfo"]
            self.store.edit(uri).update(
                TaskState="Exception", TaskStatus="Critical", Messages=reasons
            )
        else:
            self.store.edit(uri).update(TaskState="Completed", PercentComplete=100)

    def _reset(self, kind: str) -> None:
        self.resets.append(kind)
        if kind == "GracefulShutdown" and self.quirks.ignores_shutdown:
            return
        if kind in _STOPS:
            self.store.edit(self.system)["PowerState"] = "Off"
            self.quirks.errors_for = self.quirks.errors_while_stopping
        if kind in _STARTS and not self.is_on:
            self.store.edit(self.system)["PowerState"] = "On"
            self._boot()
            for card in self.cards:
                card.power_up()
        elif kind in _RESTARTS and self.is_on:
            self._boot()

    def power_up(self) -> None:
        """Of a DPU, with its host. A restart of either leaves the mode as it was."""
        with self.lock:
            self.accounts.sessions.clear()
            self._boot()
            if self._next_mode:
                self.store.edit(self.card)["Mode"], self._next_mode = self._next_mode, ""

    def _boot(self) -> None:
        store = self.store
        if job := self._job:
            self._job = None
            job()
            store.edit(self._job_task).update(TaskState="Completed", Oem={})
        self.firmware.activate(lambda name: not _ON_STANDBY_POWER.search(name))
        if staged := store[settings := store.linked(self.bios, *_SETTINGS)].get("Attributes"):
            rejected = [name for name in staged if name in self.quirks.rejected_at_boot]
            bios = store.edit(self.bios)
            bios["Attributes"] |= {name: staged[name] for name in staged if name not in rejected}
            bios[_SETTINGS[0]]["Messages"] = [_rejection(name, staged[name]) for name in rejected]
            store.edit(settings)["Attributes"] = {}
        if order := inside(store[store.linked(self.system, *_SETTINGS)], "Boot", "BootOrder"):
            store.edit(self.system)["Boot"]["BootOrder"] = list(order)

    def _install(self, image: str, target: str) -> str:
        """Nothing is fetched. The image is taken to report its file's name, as NVIDIA's do."""
        store = self.store
        if not (target.endswith("/DPU_OS") and store[target]):
            raise bad_value("Targets", target)
        managers = store.members(store.linked(ROOT, "Managers"))
        own = (store[store.linked(manager, "Oem", "Nvidia")] for manager in managers)
        has_rshim = any(inside(oem, "BmcRShim", "BmcRShimEnabled") for oem in own)
        if not has_rshim or store[self.card].get("HostRshim") == "Enabled":
            text = "The BMC does not have the rshim device."
            raise RedfishError(HTTPStatus.BAD_REQUEST, "ResourceInUse", text)
        version = self.quirks.image_version or image.rpartition("/")[2].removesuffix(".bfb")
        return self.start_task(
            self._simple_update,
            lambda: store.edit(target).update(Version=version),
        )


def _use_addresses(port: Tree) -> None:
    if not inside(port, "DHCPv4", "DHCPEnabled"):
        static = port.get("IPv4StaticAddresses") or []
        port["IPv4Addresses"] = [entry | {"AddressOrigin": "Static"} for entry in static]


def _rejection(name: str, value: object) -> Tree:
    text = f"The value '{value}' for the property {name} is not in the list of acceptable values."
    [[entry]] = message("PropertyValueNotInList", text, str(value), name).values()
    return {**entry, "RelatedProperties": [f"#/Attributes/{name}"]}
