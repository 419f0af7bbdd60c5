"""Writes the record of one run of unittest's runner, which Django's uses too."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from loopproof_record import HOME, leave, lists, selected, selects, unittest_is_disarmed
from loopproof_subtests import follow, seen, with_subtests

# Taken now, since tests replace them.
write, dumps = os.write, json.dumps
running = recorded = False


def cases(suite: Any) -> Iterator[Any]:
    for test in suite:
        if hasattr(test, "addTest"):
            yield from cases(test)
        else:
            yield test


def describe(test: Any) -> dict[str, Any]:
    kind = type(test)
    own = kind.__module__.partition(".")[0] not in ("unittest", "doctest")
    file = os.path.abspath(getattr(sys.modules.get(kind.__module__), "__file__", None) or "") if own else ""
    name = f"{kind.__qualname__}::{test.id().partition(kind.__qualname__ + '.')[2] or test.id()}" if own else test.id()
    if not own and getattr(test, "_description", None):
        # The cases that one function makes have one id.
        name += f"[{test._description}]"
    return {"suite": file, "file": file, "name": name, "status": "passed", "output": "", "doc": kind.__module__ == "doctest"}


def entries(started: list[Any], result: Any) -> Iterator[dict[str, Any]]:
    """Give each test that ran its status. What failed outside any test is a broken suite."""
    started = [test for test in started if type(test).__name__ != "_FailedTest"]
    # Several tests may have one id(). A parallel runner gives a subtest only a copy of its test.
    tests = {id(test): describe(test) for test in started}
    by_name = {test.id(): tests[id(test)] for test in started}

    def find(test: Any) -> Any:
        return tests.get(id(test)) or by_name.get(test.id())

    for test, why in [*result.skipped, *((test, "expected to fail") for test, _ in result.expectedFailures)]:
        if not hasattr(test, "test_case"):
            (find(test) or tests.setdefault(id(test), describe(test))).update(status="skipped", output=why)
    for test in result.unexpectedSuccesses:
        find(test).update(status="failed", output="it passed, and is marked as expected to fail", unexpected_pass=True)
    for test, trace in [*result.failures, *result.errors]:
        owner = find(getattr(test, "test_case", test))
        if owner:
            owner.update(status="failed", output=owner["output"] + trace)
        else:
            yield {"broken": {"suite": test.id().replace("unittest.loader._FailedTest.", ""), "output": trace}}
    for key, test in tests.items():
        yield from ({"test": each} for each in with_subtests(test, seen[key][1] if key in seen else []))


def install() -> None:
    from unittest.runner import TextTestRunner
    from unittest.suite import TestSuite

    follow()
    plain = TextTestRunner.run

    def run(self: Any, suite: Any) -> Any:
        global running, recorded
        # A runner that a test starts is that test's business.
        if running or "loopproof_pytest" in sys.modules:
            return plain(self, suite)
        recorded = True
        fd = tempfile.mkstemp(".jsonl", "unittest-", os.path.join(HOME, "records"))[0]

        def put(**entry: object) -> None:
            write(fd, (dumps(entry) + "\n").encode())

        put(runner="unittest", dir=os.getcwd())
        leave()
        # An old failure must hide no other. Django's parallel suite has a setting of its own.
        self.failfast = False
        if hasattr(suite, "failfast"):
            suite.failfast = False
        only = selected()
        if only and type(suite) is TestSuite:
            tests = [(test, describe(test)) for test in cases(suite)]
            suite = TestSuite(test for test, d in tests if not d["file"] or selects(only, d, type(test)))
            for listed in {id(test): d for test, d in tests if lists(only, d, type(test))}.values():
                put(test={**listed, "status": "skipped"})
        planned, started, make = suite.countTestCases(), [], self._makeResult

        def make_result() -> Any:
            result = make()
            start = result.startTest
            result.startTest = lambda test: (started.append(test), start(test))[1]
            return result

        self._makeResult, running = make_result, True
        try:
            result = plain(self, suite)
        finally:
            running = False
        for entry in entries(started, result):
            put(**entry)
        if len(started) < planned and (result.shouldStop or (result.wasSuccessful() and not result.skipped)):
            put(incomplete=f"unittest ran {len(started)} of {planned} tests")
        if unittest_is_disarmed():
            put(incomplete="unittest's assertEqual was replaced with a function that cannot fail")
        put(exit=int(not result.wasSuccessful()))
        os.close(fd)
        return result

    setattr(TextTestRunner, "run", run)  # noqa: B010
