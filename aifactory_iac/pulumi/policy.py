"""The policy that lets no site accept a finding."""

from pulumi_policy import (
    EnforcementLevel,
    ReportViolation,
    ResourceValidationArgs,
    ResourceValidationPolicy,
)

from aifactory_iac.pulumi.provider.resource import Checks


def _report_failures(resource: ResourceValidationArgs, report: ReportViolation) -> None:
    if resource.resource_type == Checks.token():
        for failure in resource.props.get("failures", ()):
            report(failure, None)
    # With `--target`, the policy is shown the device and not the checks.
    elif resource.props.get("acceptsFindings"):
        report("Its site accepts a finding, which `aifactory check` lists.", None)


# Every device depends on the checks, so even without a preview none is reached.
PLAN_PASSES_ITS_CHECKS = ResourceValidationPolicy(
    name="plan-passes-its-checks",
    description="The plan passes `aifactory check` with no finding accepted.",
    validate=_report_failures,
    enforcement_level=EnforcementLevel.MANDATORY,
)
