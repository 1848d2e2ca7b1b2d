"""Plan, build and verify a TensorFlow environment that uses your GPU.

The names in ``__all__`` are the public API. Everything else is private.
"""

# Not from typing, whose import would be a fifth of the time of `tfenv run`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from tfenv.base.errors import TfenvError
    from tfenv.commands.create import create_environment
    from tfenv.commands.doctor import diagnose_environment
    from tfenv.commands.explain import explain_log
    from tfenv.commands.inspect import inspect_machine
    from tfenv.commands.lock import lock_environment
    from tfenv.commands.plan import plan_environment
    from tfenv.commands.verify import verify_environment
    from tfenv.request.options import Options

__version__ = "0.1.0"
__all__ = [
    "Options",
    "TfenvError",
    "create_environment",
    "diagnose_environment",
    "explain_log",
    "inspect_machine",
    "lock_environment",
    "plan_environment",
    "verify_environment",
]

_HOMES = {
    "Options": "request.options",
    "TfenvError": "base.errors",
    "create_environment": "commands.create",
    "diagnose_environment": "commands.doctor",
    "explain_log": "commands.explain",
    "inspect_machine": "commands.inspect",
    "lock_environment": "commands.lock",
    "plan_environment": "commands.plan",
    "verify_environment": "commands.verify",
}


def __getattr__(name: str) -> object:
    # On demand, so that `tfenv plan` does not wait for the engines to be imported.
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module 'tfenv' has no attribute {name!r}")
    return getattr(import_module(f"tfenv.{_HOMES[name]}"), name)
