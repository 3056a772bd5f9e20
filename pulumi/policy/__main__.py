from pulumi_policy import PolicyPack

from aifactory_iac.pulumi.policy import PLAN_PASSES_ITS_CHECKS

PolicyPack("aifactory", [PLAN_PASSES_ITS_CHECKS])
