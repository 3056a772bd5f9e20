"""The options that several modules share."""


class ModuleDocFragment:
    TLS = """
options:
  tls:
    description:
      - V(verify) asks for a certificate that an authority signed for O(host).
      - V(pinned) asks for the very certificate in O(pins).
      - V(pin-new) also trusts a device on first use, and writes one, even in check mode.
      - V(insecure) trusts any certificate.
    type: str
    choices: [verify, pinned, pin-new, insecure]
    default: verify
  ca_file:
    description: The authorities for O(tls=verify), instead of the system's.
    type: path
  pins:
    description: The folder with a file C(<host name>.pem) for each device.
    type: path
    default: pins
"""

    SWITCH = """
options:
  host:
    description: The address of the API.
    type: str
    required: true
  port:
    description: The port of the API.
    type: int
    default: 8765
  username:
    description: An account with the rights for the module's work.
    type: str
    default: cumulus
  password:
    description:
      - For C(cumulus), the site's secret, from which each switch's password is derived.
      - For another account, its password.
    type: str
    required: true
  old_password:
    description: The site's last secret. A module that changes a switch also replaces it there.
    type: str
  reattempt_seconds:
    description: The pause after a failed login, which is the switch's C(lockout-reattempt).
    type: float
    default: 15
  request_seconds:
    description: The time for one request.
    type: float
    default: 30
"""

    REDFISH = """
options:
  host:
    description: The address of the BMC.
    type: str
    required: true
  port:
    description: Its HTTPS port.
    type: int
    default: 443
  username:
    description: An account with the role Administrator.
    type: str
    default: root
  password:
    description: The password that the account has, or is to have.
    type: str
    required: true
  old_password:
    description:
      - The factory's password, or the last one. It is tried once if O(password) is refused, and
        is then changed to O(password).
    type: str
  records:
    description:
      - The folder in which a run notes what it staged, and what it tried in vain. From that, a
        later run unstages what is no longer wanted, and repeats no install or power cycle.
    type: path
    default: records
  allow:
    description: The words that refusals have given, each of which allows a rename.
    type: list
    elements: str
    default: []
  accounts:
    description:
      - Other accounts, each with C(name), and with C(password), C(role) (by default V(ReadOnly))
        or C(state) (V(present) or V(absent)). Those that are not named are left alone.
      - Check mode does not compare their passwords, since that takes a login which may fail.
    type: list
    elements: raw
    default: []
  host_name:
    description: The BMC's own.
    type: str
  address:
    description: A static address with its prefix length, such as V(10.48.0.11/21).
    type: str
  gateway:
    description: The gateway for O(address).
    type: str
  ntp:
    description: The NTP servers.
    type: list
    elements: str
    default: []
  ipmi:
    description: Whether IPMI over LAN is on.
    type: bool
  read_firmware:
    description: Whether to return all of the firmware inventory, and not only what is compared.
    type: bool
    default: false
  request_seconds:
    description: The time for one request. A busy BMC is waited for four times as long.
    type: float
    default: 30
  task_seconds:
    description: The time for a task, such as the installing of an image.
    type: float
    default: 1800
  shutdown_seconds:
    description: The time for an operating system to stop, before the power is cut.
    type: float
    default: 120
  boot_seconds:
    description: The time for a machine to start, and to show its new settings.
    type: float
    default: 1200
"""
