"""Real NetBox on loopback, with a PostgreSQL and a Redis of its own. `.ci/netbox` installs it."""

import os
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.support.labs import eventually
from tests.support.outside import require

KEY, SECRET = "k" * 12, "s" * 40
TOKEN = f"nbt_{KEY}.{SECRET}"
OLD_TOKEN = "a" * 40
READ_ONLY_TOKEN = "b" * 40

CONFIGURATION = """
ALLOWED_HOSTS = ["*"]
DATABASES = {{"default": {{"NAME": "postgres", "USER": "netbox", "HOST": "{folder}/database"}}}}
REDIS = {{
    name: {{"HOST": "127.0.0.1", "PORT": {redis}, "DATABASE": number}}
    for number, name in enumerate(["tasks", "caching"])
}}
SECRET_KEY = "x" * 50
API_TOKEN_PEPPERS = {{1: "p" * 50}}
ISOLATED_DEPLOYMENT = True
CENSUS_REPORTING_ENABLED = False
MAX_PAGE_SIZE = 100
"""
ACCOUNTS = f"""
from users.models import Token, User
user = User.objects.create(username="admin", is_superuser=True)
Token(user=user, key="{KEY}", token="{SECRET}").save()
Token(user=user, version=1, token="{OLD_TOKEN}").save()
Token(user=user, version=1, token="{READ_ONLY_TOKEN}", write_enabled=False).save()
"""


class Server(NamedTuple):
    url: str
    certificate: Path
    api: httpx.Client
    shell: Callable[[str], str]
    """Runs Python inside NetBox, and returns what that prints."""


@contextmanager
def running():
    installed = Path(os.environ.get("AIFACTORY_NETBOX", "none"))
    require((installed / "venv/bin/netbox").exists(), "run .ci/netbox, which installs NetBox")
    # Not pytest's folder, which PostgreSQL's user could not enter.
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder, redis, port = Path(name), _free_port(), _free_port()
        folder.chmod(0o755)
        (folder / "conf").mkdir()
        settings = CONFIGURATION.format(folder=folder, redis=redis)
        (folder / "conf/configuration.py").write_text(settings)
        own = {"env": {"PATH": os.environ["PATH"], "NETBOX_ROOT": name}, "cwd": folder}
        options = ("--bind", "127.0.0.1", "--port", redis, "--save", "")
        stack.enter_context(_process(installed / "redis/bin/redis-server", *options, **own))
        if not (installed / "database").exists():
            _migrate(installed, folder / "database", own)
        stack.enter_context(_postgres(folder / "database", installed / "database"))

        certificate, key = _certificate(folder)
        options = ("--bind", f"127.0.0.1:{port}", "--timeout", 600, "--worker-tmp-dir", folder)
        options += ("--certfile", certificate, "--keyfile", key, "netbox.wsgi")
        own["env"]["HOME"] = name
        stack.enter_context(_process(installed / "venv/bin/gunicorn", *options, **own))
        assert eventually(lambda: _listens(port))
        url, context = f"https://127.0.0.1:{port}", ssl.create_default_context(cafile=certificate)
        headers = {"Authorization": f"Bearer {TOKEN}"}
        api = httpx.Client(
            base_url=f"{url}/api/", headers=headers, verify=context, timeout=600, trust_env=False
        )
        stack.enter_context(api).get("status/").raise_for_status()  # Waits for Django to load.

        def shell(code):
            command = [installed / "venv/bin/netbox", "shell", "--verbosity=0", "--command", code]
            return subprocess.check_output(command, text=True, **own)

        yield Server(url, certificate, api, shell)


def _migrate(installed, data, own):
    with _postgres(data, None):
        for command in (["migrate", "--no-input"], ["shell", "--command", ACCOUNTS]):
            subprocess.run([installed / "venv/bin/netbox", *command], check=True, **own)
    shutil.move(data, installed / "database.new")
    (installed / "database.new").rename(installed / "database")


@contextmanager
def _postgres(data, template):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    require(programs, "PostgreSQL is not installed")
    shutil.copytree(template, data) if template else data.mkdir(mode=0o700)
    user = {"cwd": data}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        user["user"] = "postgres"
        subprocess.run(["chown", "-R", "postgres", data], check=True)
    if not template:
        options = ["--username=netbox", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run([programs / "initdb", *options, data], check=True, **user)
    options = ("-D", data, "-k", data, "-h", "", "-F", "-c", "jit=off")
    with _process(programs / "postgres", *options, **user):
        ready = [programs / "pg_isready", "--quiet", "--username=netbox", "--host", data]
        assert eventually(lambda: subprocess.run(ready).returncode == 0)
        yield


@contextmanager
def _process(*command, **options):
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options) as process:
        try:
            yield
        finally:
            process.send_signal(signal.SIGINT)


def _certificate(folder):
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", "/CN=netbox"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(request, check=True, capture_output=True)
    return certificate, key


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
