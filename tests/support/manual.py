"""A page of the manual, typed into a shell as it stands."""

import os
import re
import subprocess

BLOCK = re.compile(r"(?s)(?<!<!-- not run -->\n)```(sh|text)\n(.*?)```")
END_OF_BLOCK = "=== end of block"


def follow(text, folder, path, **environment):
    """Each `text` block must be part of what the commands before it print."""
    steps = []
    for kind, body in BLOCK.findall(text):
        if kind == "sh":
            steps.append((body, []))
        else:
            steps[-1][1].append(body)
    stop = "trap 'aifactory lab down site.yaml || true' EXIT\n"
    script = stop + "".join(f"{commands}echo '{END_OF_BLOCK}'\n" for commands, _ in steps)
    who = {
        f"GIT_{role}_{key}": "t" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
    }
    logs = {"XDG_STATE_HOME": str(folder / "state")}
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | who | logs | environment | {"PATH": os.pathsep.join(map(str, path))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-5000:]
    for (commands, shown), printed in zip(steps, done.stdout.split(END_OF_BLOCK), strict=False):
        for lines in shown:
            assert " ".join(lines.split()) in " ".join(printed.split()), commands
