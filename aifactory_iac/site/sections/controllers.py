"""The `bmcs` and `dpus` sections."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from aifactory_iac.catalog.architecture import DpuDesign
from aifactory_iac.catalog.entry import matching
from aifactory_iac.common.errors import quoted, suggest
from aifactory_iac.common.networks import Role
from aifactory_iac.readers.validation import Choice, InvalidError, Model, Text, with_defaults
from aifactory_iac.site.fields import Several

# These reach the inventory, where Ansible would take braces for a template.
Phrase = Annotated[
    Text, matching(r"[^{}\n]{1,200}", "Use one line of up to 200 characters, without braces.")
]
Versions = Annotated[dict[Phrase, Phrase], Field(max_length=256)]
_URL = r"https?://[A-Za-z0-9.-]+(:[0-9]{1,5})?/[A-Za-z0-9._~%+/-]{0,400}[A-Za-z0-9]"
# Vendors write AdminPwd, SysPassword, Password_0000, SHA256SetupPasswordSalt or ChapSecret.
_SECRET_WORD = r"(?i)(?<!by)pass(word|wd|phrase|code|key)|pwd|pswd|secret|(admin|user|setup)pass$"
_POLICY_VALUE = r"(?i)(en|dis)abled?|(un)?locked|true|false|yes|no|on|off|setup|always|[0-9]{1,3}"


def _source(pattern: str, remedy: str) -> AfterValidator:
    """The error does not repeat it, since it may hold a password."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise InvalidError("an image cannot be fetched from this", remedy)
        return text

    return AfterValidator(check)


def _without_passwords(bios: Any) -> Any:
    """Before any other check, whose error would repeat the value."""
    for name, value in bios.items() if isinstance(bios, dict) else [(bios, None)]:
        if isinstance(name, str) and _is_password(name, value):
            # Without a space after its colon, the value is part of the key.
            key = (name,) if re.fullmatch(r"[\w.-]+", name) else ()
            cause = "a password would be written to the generated files"
            raise InvalidError(cause, "Set it with the vendor's own tool.", key)
    return bios


def _is_password(name: str, value: object) -> bool:
    """Unlike `PasswordStatus: Locked`, which is about one."""
    if not (word := re.search(_SECRET_WORD, name)):
        return False
    ends_with_it = re.fullmatch(r"[0-9]*|_\w+", name[word.end() :])
    return bool(ends_with_it) or not re.fullmatch(_POLICY_VALUE, str(value))


BfbUrl = Annotated[
    Text,
    _source(
        _URL,
        "Write http://HOST/FILE.bfb or https://HOST/FILE.bfb, with no password and no query.",
    ),
]
ImageSource = Annotated[
    Text,
    _source(
        rf"({_URL}|[A-Za-z0-9][A-Za-z0-9._+-]{{0,200}})",
        "Write a file's name with no folder, or an HTTP or HTTPS URL with no password or query.",
    ),
]
Bios = Annotated[dict[Phrase, Phrase], Field(max_length=1024), BeforeValidator(_without_passwords)]
RedfishPath = Annotated[
    Text,
    matching(r"/redfish/v1/[A-Za-z0-9._/-]{1,200}", "Write a path that starts with /redfish/v1/."),
]


class Image(Model):
    source: ImageSource
    """A file in the firmware folder, which is pushed, or a URL that the BMC fetches."""
    components: Several[Phrase] = ()
    """The keys of `firmware` that it holds. Default: all."""
    targets: Several[RedfishPath] = ()
    """Redfish's `Targets`, where the vendor asks for them."""
    force: bool = False
    """Redfish's `ForceUpdate`, which NVIDIA's BMCs need for an older or the same version."""


class Machine(Model):
    bios: Bios = Field(default_factory=dict)
    """BIOS attributes, by the vendor's names."""
    boot_order: Several[Phrase] = ()
    """What boots first: parts of the boot options' names, such as `PXEv4`."""
    firmware: Versions = Field(default_factory=dict)
    """Versions to compare with, by id or name in the firmware inventory. `*` matches any text."""
    images: Annotated[tuple[Image, ...], Field(max_length=32)] = ()
    """What `aifactory.iac.firmware` installs, in this order, where those versions differ."""

    def versions_in(self, image: Image) -> dict[str, str]:
        return {name: self.firmware[name] for name in image.components or self.firmware}

    @model_validator(mode="after")
    def _knows_what_its_images_hold(self) -> Self:
        for number, image in enumerate(self.images):
            if not self.firmware:
                remedy = "Name the versions that it holds under `firmware`."
                cause = "without its versions, no run can tell whether this image is installed"
                raise InvalidError(cause, remedy, ("images", number))
            for name in image.components:
                if name not in self.firmware:
                    cause, key = f"{quoted(name)} is not under `firmware`", ("images", number)
                    raise InvalidError(cause, suggest(name, self.firmware), (*key, "components"))
        return self


class GroupBmcs(Model):
    nodes: Machine = with_defaults(Machine)
    """For the group's servers or compute trays."""
    nvlink_switches: Machine = with_defaults(Machine)
    """For the switch trays of its NVL72 racks."""

    def of_role(self, role: Role) -> Machine:
        named = {Role.NODE: self.nodes, Role.NVLINK_SWITCH: self.nvlink_switches}
        return named.get(role) or Machine()


class Bmcs(GroupBmcs):
    addressing: Annotated[Literal["static", "dhcp"], Choice] = "static"
    """`static` fixes the planned address in each BMC, a DPU's too. `dhcp` leaves it alone."""
    support: Machine = with_defaults(Machine)
    """For the support servers."""

    def of_role(self, role: Role) -> Machine:
        return self.support if role is Role.SUPPORT else super().of_role(role)


class Bfb(Model):
    url: BfbUrl
    """The DPU's BMC fetches it, over OOB."""
    source: BfbUrl | None = None
    """NVIDIA's image. The admin servers append the site's `bf.cfg`, and serve that at `url`."""
    version: Phrase | None = None
    """What `DPU_OS` reports once it is installed. Default: the file's name, without `.bfb`."""

    @property
    def path(self) -> str:
        return self.url.split("/", 3)[3]

    @model_validator(mode="after")
    def _can_be_published(self) -> Self:
        if self.source and (self.source == self.url or ".." in self.path.split("/")):
            remedy = "Name a new file on an admin server, as in http://ADDRESS:8080/bfb/FILE.bfb."
            raise InvalidError("the image cannot be published here", remedy, ("url",))
        return self


class Dpus(DpuDesign):
    mode: Annotated[Literal["dpu", "nic"], Choice] | None = None
    """Whether the Arm cores or the host own the ports. Default: the architecture's."""
    zero_trust: bool | None = None
    """Whether the host is barred from managing the card. Default: the architecture's."""
    host_rshim: bool | None = None
    """Whether the host may use the card's console. Default: not under zero trust."""
    bfb: Bfb | None = None
    """The image for the Arm cores."""
    manage_arm: bool = True
    """In DPU mode. False leaves the Arm side to another tool, and the bond to the host."""
    firmware: Versions = Field(default_factory=dict)
    """Versions to compare with, as under `bmcs`."""

    @model_validator(mode="after")
    def _has_cores_for_its_image(self) -> Self:
        if self.bfb and self.mode == "nic":
            cause = "in NIC mode the Arm cores run no image"
            raise InvalidError(cause, "Remove this, or write `mode: dpu`.", ("bfb",))
        if self.bfb and self.bfb.source and not self.manage_arm:
            cause = "with `manage_arm: false` there is no bf.cfg to append"
            raise InvalidError(cause, "Remove this line.", ("bfb", "source"))
        return self

    def over(self, design: DpuDesign) -> DpuDesign:
        """The site's choices, and those of the architecture that do not contradict them."""
        mode = self.mode or ("dpu" if self.zero_trust or self.bfb else design.mode)
        zero_trust, host_rshim = self.zero_trust, self.host_rshim
        if mode != "nic" and zero_trust is None and design.zero_trust is not None:
            zero_trust = design.zero_trust and not host_rshim
        if host_rshim is None:
            host_rshim = False if zero_trust else design.host_rshim
        return DpuDesign(mode=mode, zero_trust=zero_trust, host_rshim=host_rshim)
