"""What the inventory says of releases and drains."""

from collections import defaultdict

from aifactory_iac.intent.additions import Additions
from aifactory_iac.intent.tree import Tree
from aifactory_iac.plan import Plan
from aifactory_iac.plan.upkeep import is_drained, nodes_on, release_of


def additions(plan: Plan) -> Additions:
    site, cordon = plan.site, set[str]()
    variables: dict[str, Tree] = defaultdict(dict)
    for switch in plan.ethernet_switches:
        if (release := release_of(site, switch)).is_exact:
            variables[switch.name]["aifactory_release"] = release.number
        if is_drained(site, switch) and (nodes := nodes_on(switch, plan.cables_of[switch.name])):
            variables[switch.name]["aifactory_cordon"] = nodes
            cordon.update(nodes)
    releases = sorted({site.cumulus, *(release for _, release in site.releases.entries())})
    images = {release: site.releases.image(release) for release in releases}
    return Additions(
        {"aifactory_images": images} if site.releases.images else {},
        {"cordon": sorted(cordon)} if cordon else {},
        dict(variables),
    )
