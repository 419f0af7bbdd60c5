"""Keeps the recorders working in the programs that start a runner, or says that they cannot."""

from __future__ import annotations

import atexit
import os
import sys
from typing import Any

from loopproof_record import HERE, stand_down

STARTUP = os.path.join(os.path.dirname(HERE), "startup")


def hand_hooks_on() -> None:
    """tox gives its commands an environment of their own, without the hooks."""
    import subprocess

    plain = subprocess.Popen.__init__

    def start(self: Any, *args: Any, **options: Any) -> None:
        env = options.get("env")
        # A runner that has begun has taken the hooks away from what its tests start.
        if env is not None and HERE in os.environ.get("PYTHONPATH", ""):
            own = [folder for folder in env.get("PYTHONPATH", "").split(os.pathsep) if folder and folder not in (STARTUP, HERE)]
            options["env"] = {**env, "PYTHONPATH": os.pathsep.join([STARTUP, HERE, *own])}
            if "PYTHONPYCACHEPREFIX" in os.environ:
                options["env"]["PYTHONPYCACHEPREFIX"] = os.environ["PYTHONPYCACHEPREFIX"]
        plain(self, *args, **options)

    setattr(subprocess.Popen, "__init__", start)  # noqa: B010


def after_django() -> None:
    settings = getattr(sys.modules.get("django.conf"), "settings", None)
    runner = settings.TEST_RUNNER if settings is not None and settings.configured else ""
    recorded = getattr(sys.modules.get("loopproof_unittest"), "recorded", False)
    if runner not in ("", "django.test.runner.DiscoverRunner") and not recorded:
        stand_down("unittest", "" if "loopproof_pytest" in sys.modules else f"{runner} did not start it")


def after_pytest() -> None:
    config = sys.modules.get("_pytest.config")
    if config and not hasattr(config, "default_plugins"):
        stand_down("pytest", "loopproof does not know this version")


def watch(module: str) -> None:
    """Called once, as the module is about to be imported."""
    if module in ("tox", "nox"):
        hand_hooks_on()
    else:
        pid, after = os.getpid(), after_pytest if module == "pytest" else after_django
        atexit.register(lambda: after() if os.getpid() == pid else None)
