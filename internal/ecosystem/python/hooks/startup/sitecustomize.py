"""Runs as each Python process of a check starts.

It keeps imports inside the tree being checked, and adds our recorder to pytest or
unittest when that is imported. Naming the plugin in the environment would break every
command that replaces PYTHONPATH.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

HERE = os.path.dirname(os.path.abspath(__file__))
HOME = os.path.dirname(os.path.dirname(HERE))
PLUGIN = "loopproof_pytest"
PLUGIN_FOLDER = os.path.join(os.path.dirname(HERE), "plugin")


def installed(path: str) -> bool:
    return "site-packages" in path or "dist-packages" in path or path.startswith(os.path.dirname(os.__file__))


def keep_installed_bytecode() -> None:
    """Confine the fresh bytecode folder to the project's own code."""
    loader = sys.modules.get("_frozen_importlib_external")
    fresh = getattr(loader, "cache_from_source", None)
    if fresh is None or not (getattr(sys, "pycache_prefix", None) or "").startswith(HOME):
        return

    def cache_from_source(path: str, *args: object, **options: object) -> str:
        cached: str = fresh(path, *args, **options)
        if not installed(os.fspath(path)):
            return cached
        return os.path.join(os.path.dirname(path), "__pycache__", os.path.basename(cached))

    setattr(loader, "cache_from_source", cache_from_source)  # noqa: B010


class Copy:
    """Maps paths in the project's other checkouts to the one being checked."""

    def __init__(self) -> None:
        import json

        with open(os.path.join(HOME, "folders.json"), encoding="utf-8") as file:
            site = json.load(file)
        self.roots: list[str] = site["roots"]
        self.projects: list[str] = site["projects"]

    def twin(self, path: str) -> str:
        def within(folder: str) -> bool:
            return (path + os.sep).startswith(folder + os.sep)

        # One checkout may lie within another.
        checkout = max(filter(within, self.roots + self.projects), key=len, default=None)
        if checkout is None or checkout in self.roots or installed(path):
            return path
        if any(within(prefix) and prefix.startswith(checkout + os.sep) for prefix in (sys.prefix, sys.base_prefix)):
            return path
        return self.roots[0] + path[len(checkout) :]

    def redirect(self) -> None:
        sys.path[:] = map(self.twin, sys.path)
        for name, module in list(sys.modules.items()):
            if name.startswith("__editable__"):
                mapping = getattr(module, "MAPPING", {})
                mapping.update({package: self.twin(path) for package, path in mapping.items()})
                for paths in getattr(module, "NAMESPACES", {}).values():
                    paths[:] = map(self.twin, paths)


class PluginFinder:
    """Sees a runner being imported, and finds our modules whatever sys.path has become."""

    def __init__(self) -> None:
        self.seen: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.startswith("_pytest."):
            config = sys.modules.get("_pytest.config")
            plugins = getattr(config, "default_plugins", None)
            if plugins and PLUGIN not in plugins:
                setattr(config, "default_plugins", (*plugins, PLUGIN))  # noqa: B010
        if name in ("pytest", "django.core.management.commands.test", "tox", "nox") and name not in self.seen:
            self.seen.add(name)
            __import__("loopproof_hosts").watch(name)
        if name == "unittest.main":
            __import__("loopproof_unittest").install()
        spec = PathFinder.find_spec(name, [PLUGIN_FOLDER]) if name.startswith("loopproof_") else None
        if spec:
            spec.loader_state = COPY.twin
        return spec


def run_displaced() -> None:
    """Run the sitecustomize that this one hides."""
    spec = PathFinder.find_spec(__name__, [entry for entry in sys.path if not entry.startswith(HOME)])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


keep_installed_bytecode()
COPY = Copy()
COPY.redirect()
if PLUGIN_FOLDER in sys.path:
    sys.meta_path.insert(0, PluginFinder())
sys.path[:] = [entry for entry in sys.path if entry not in (HERE, PLUGIN_FOLDER)]
run_displaced()
