"""The forms in which an operator gives a site's secrets. They hold no value."""

import json
import shlex
from collections.abc import Iterator, Sequence

from aifactory_iac.intent.inventory import hosts
from aifactory_iac.intent.secrets import Secret, named_in_site, needed
from aifactory_iac.plan import Plan

VAULT_FILE, STACK_SCRIPT = "secrets.yml", "set-secrets.sh"

# With `!unsafe` on a value itself, Ansible ignores the quotes, and reads '0123' as 83.
_VAULT = f"""\
# Encrypt this file before you fill it in:
#   ansible-vault encrypt {VAULT_FILE} && ansible-vault edit {VAULT_FILE}
# Then give it to each playbook with: -e @{VAULT_FILE} --ask-vault-pass
# Put each value between its quotes, and write a ' in it twice.
# The next line keeps Ansible from reading braces in a value as a template.
--- !unsafe
"""
_STACK = f"""\
#!/usr/bin/env bash
# Asks for each secret that the selected stack lacks, and encrypts it. Run: bash {STACK_SCRIPT}
set -euo pipefail
pulumi config >/dev/null

ask() {{
    pulumi config get --path "$1" </dev/null >/dev/null 2>&1 && return
    printf '%s\\n%s (Enter skips it): ' "$2" "$1"
    IFS= read -rs value
    echo
    [[ -z "$value" ]] || printf %s "$value" | pulumi config set --secret --path "$1"
}}
"""


def secrets_of(plan: Plan) -> list[Secret]:
    groups = {group for host in hosts(plan) for group in host.groups}
    return needed(groups, plan.site.managed_elsewhere, named_in_site(plan))


def vault_text(secrets: Sequence[Secret]) -> str:
    def lines() -> Iterator[str]:
        last = ""
        for secret in secrets:
            mapping = secret.variable.rpartition(".")[0]
            indent, key = ("  ", json.dumps(secret.name)) if mapping else ("", secret.name)
            yield f"\n{mapping}:" if mapping and mapping != last else ""
            yield f"{indent}# {secret.about}"
            yield f"{indent}{key}: ''"
            last = mapping

    return _VAULT + "\n".join(lines()) + "\n"


def stack_script(secrets: Sequence[Secret]) -> str:
    calls = (shlex.join(["ask", secret.stack_setting, secret.about]) for secret in secrets)
    return "\n".join([_STACK, *calls, ""])
