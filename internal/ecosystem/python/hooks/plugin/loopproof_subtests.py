"""Follows unittest's subTest under any runner, so that each subtest is recorded as a test."""

from __future__ import annotations

import functools
import reprlib
import sys
import traceback
from typing import Any

# Of one test's subtests, later ones count only as a part of it.
MAX_SUBTESTS = 1000

# By the id of a test's object: that object, and its subtests so far.
seen: dict[int, tuple[Any, list[dict[str, Any]]]] = {}
enclosing: list[str] = []


class Label(reprlib.Repr):
    """Shows plain values alone. An object's own repr may hold an address, or query a database."""

    def repr_instance(self, x: Any, level: int) -> str:
        if type(x) in (bool, float, bytes, type(None)):
            return repr(x)[:60]
        return str((x if issubclass(type(x), type) else type(x)).__name__)


def label(args: tuple[Any, ...], params: dict[str, Any]) -> str:
    show = Label().repr
    try:
        return ", ".join([*map(show, args), *(f"{name}={show(value)}" for name, value in params.items())])
    except Exception:  # noqa: BLE001
        # A name is not worth failing the test for.
        return ""


class Subtest:
    def __init__(self, case: Any, name: str, plain: Any) -> None:
        self.case, self.name, self.plain = case, name, plain

    def __enter__(self) -> Any:
        enclosing.append(self.name)
        self.entry = {"label": ", ".join(enclosing), "status": "passed", "output": ""}
        subtests = seen.setdefault(id(self.case), (self.case, []))[1]
        if len(subtests) < MAX_SUBTESTS:
            subtests.append(self.entry)
        return self.plain.__enter__()

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, trace: object) -> Any:
        enclosing.remove(self.name)
        if kind and any(c.__name__ in ("SkipTest", "Skipped") for c in kind.__mro__):
            self.entry.update(status="skipped", output=str(error))
        elif kind:
            self.entry.update(status="failed", output="".join(traceback.format_exception_only(kind, error)))
        return self.plain.__exit__(kind, error, trace)


def follow() -> None:
    from unittest.case import TestCase

    plain = TestCase.subTest

    @functools.wraps(plain)
    def sub_test(*args: Any, **params: Any) -> Subtest:
        return Subtest(args[0], label(args[1:], params), plain(*args, **params))

    setattr(TestCase, "subTest", sub_test)  # noqa: B010


def with_subtests(test: dict[str, Any], subtests: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """List a test and its subtests. The first that failed has all the test's output, so that it hides no other failure."""
    if not subtests or test["status"] == "skipped":
        return [test]
    group = test.get("group") or test["name"]
    cases = [{**test, "name": f"{test['name']}[{s['label']}]", "group": group, "status": s["status"], "output": s["output"]} for s in subtests]
    failed = [case for case in cases if case["status"] == "failed"]
    if test["status"] == "passed":
        # The test caught these errors itself.
        for case in failed:
            case.update(status="passed", output="")
    elif failed:
        failed[0]["output"] = test["output"]
    return [{**test, "parent": True}, *cases]


def may_have_subtests(kind: type | None) -> bool:
    return any(mentions_subtests(c.__module__) for c in getattr(kind, "__mro__", ()) if c.__module__.partition(".")[0] not in ("unittest", "django"))


@functools.lru_cache(maxsize=4096)
def mentions_subtests(module: str) -> bool:
    try:
        with open(getattr(sys.modules.get(module), "__file__", None) or "", "rb") as file:
            return b"subTest" in file.read()
    except OSError:
        return False
