"""fairboot: how far can a fairness number be trusted?"""

__version__ = "0.1.0"
__all__ = [
    "Audit",
    "Certificate",
    "InputError",
    "Monitor",
    "Scan",
    "audit",
    "certify",
    "load",
    "load_model",
    "monitor",
    "plan",
    "scan",
    "scorer",
]

# Every job imports this file, so it loads nothing, not even `typing`, until a name is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from fairboot.api.audit_result import Audit
    from fairboot.api.auditing import audit
    from fairboot.api.certifying import Certificate, certify
    from fairboot.api.planning import plan
    from fairboot.api.scoring import scorer
    from fairboot.api.watching import Monitor, Scan, monitor, scan
    from fairboot.errors import InputError
    from fairboot.models.fitted import load_model
    from fairboot.pickles import load

_HOMES = {
    "Audit": "api.audit_result",
    "audit": "api.auditing",
    "Certificate": "api.certifying",
    "certify": "api.certifying",
    "InputError": "errors",
    "load": "pickles",
    "load_model": "models.fitted",
    "plan": "api.planning",
    "scorer": "api.scoring",
} | dict.fromkeys(("Monitor", "Scan", "monitor", "scan"), "api.watching")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'fairboot' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"fairboot.{_HOMES[name]}"), name)
