import pulumi

from aifactory_iac.pulumi import AiFactory

site = AiFactory("site", "site.yaml", part=pulumi.Config().get("part"))

# As secrets, or every update would print thousands of lines.
pulumi.export("addresses", pulumi.Output.secret(site.addresses))
pulumi.export("subnets", pulumi.Output.secret(site.subnets))
pulumi.export("inventory", pulumi.Output.secret(site.inventory))
