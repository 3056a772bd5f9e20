"""The role's packages, with real apt on a host that has no lists and Docker's containerd."""

import json

import pytest

from tests.support.labs import require_root, tool
from tests.support.sites import COLLECTION

pytestmark = pytest.mark.thorough

THROWAWAY = COLLECTION / "extensions/molecule/throwaway-host"
# Empty packages. The relations are those of Docker's.
FRESH_IMAGE = """
set -e
dpkg --purge --force-depends containerd kubectl
rm -rf /var/lib/apt/lists/* /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/*
mkdir /srv/repository && cd /srv/repository
package() {
    mkdir -p $1/DEBIAN
    printf "Package: $1\\nVersion: 1\\nArchitecture: all\\nMaintainer: t\\nDescription: t\\n$2" \\
        >$1/DEBIAN/control
    dpkg-deb --build $1
    { cat $1/DEBIAN/control; echo "Filename: $1.deb"; echo "Size: $(stat -c %s $1.deb)"
      echo "SHA256: $(sha256sum <$1.deb | cut -c-64)"; echo; } >>Packages
}
for name in containerd kubelet kubeadm kubectl; do package $name ""; done
package containerd.io "Provides: containerd\\nConflicts: containerd\\nReplaces: containerd\\n"
dpkg --install containerd.io.deb
echo "deb [trusted=yes] file:/srv/repository ./" >/etc/apt/sources.list
"""


def test_dockers_containerd_stays_and_the_rest_is_installed_without_lists(tmp_path):
    require_root("sshd", "dpkg-deb")
    host = tmp_path / "host"
    tasks = {"name": "aifactory.iac.kubernetes", "tasks_from": "packages"}
    play = {"hosts": "all", "gather_facts": False, "tasks": [{"import_role": tasks}]}
    (tmp_path / "play.yml").write_text(json.dumps([play]))

    def run(*arguments):
        variables = ("-e", f"@{host}/variables.yml", "-e", "kubernetes_repository=")
        result = tool("ansible-playbook", "-ih,", tmp_path / "play.yml", *variables, *arguments)
        assert result.code == 0, result.text
        return result

    try:
        assert tool(THROWAWAY, "up", host).code == 0
        made = tool(THROWAWAY, "exec", host, "sh", "-c", FRESH_IMAGE)
        assert made.code == 0, made.text
        assert "would install kubelet, kubeadm, kubectl." in run("--check").text
        assert run().hosts("changed")
        assert not run().hosts("changed")
        states = tool(THROWAWAY, "exec", host, "dpkg", "--get-selections", "containerd*", "kube*")
    finally:
        tool(THROWAWAY, "down", host)
    held = "kubeadm hold kubectl hold kubelet hold"
    assert " ".join(states.text.split()) == f"containerd.io install {held}"
