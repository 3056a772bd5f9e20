"""All reading of files ends before the planner starts."""

import subprocess
import sys

from tests.support.sites import EXAMPLES

# An audit hook cannot be removed, so it needs a process of its own.
PROGRAM = """
import sys
from aifactory_iac import load_site
from aifactory_iac.planner import Rewiring, plan_spec
from aifactory_iac.site.lock import Lock
from aifactory_iac.site.resolving import resolve
from aifactory_iac.site.sources import Sources, read_discovered

specs = [resolve(load_site(file)) for file in sys.argv[1:]]
read = [(spec, Sources(spec), read_discovered(spec.site)) for spec in specs]
sys.addaudithook(lambda event, of: event in ("open", "os.scandir") and print(of[0]))
print(sum(bool(plan_spec(*own, lambda *_: None, Lock(), Rewiring()).cables) for own in read))
"""


def test_the_planner_opens_no_file():
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM, *EXAMPLES], text=True)
    assert printed.split() == [str(len(EXAMPLES))]
