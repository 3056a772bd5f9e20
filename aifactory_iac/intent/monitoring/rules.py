"""The form of an alert rule."""

from aifactory_iac.intent.tree import Tree

DEVICE = "{{ $labels.device }} in {{ $labels.rack }}"


def alert(name: str, expr: str, wait: str, severity: str, summary: str, **labels: str) -> Tree:
    return {
        "alert": name,
        "expr": expr,
        "for": wait,
        "labels": {"severity": severity, **labels},
        "annotations": {"summary": summary},
    }
