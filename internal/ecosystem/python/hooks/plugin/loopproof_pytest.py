"""Writes the record of one start of pytest, as record.go reads it."""

from __future__ import annotations

import atexit
import json
import os
import sys
import tempfile
from collections.abc import Callable, Generator
from typing import Any

import pytest
from loopproof_record import HOME, leave, lists, selected, selects, unittest_is_disarmed
from loopproof_subtests import seen, with_subtests

MAX_CANARIES = 20

# Given by sitecustomize: a path's place in the copy that is being checked.
twin: Callable[[str], str] = getattr(__spec__, "loader_state", None) or str
# Taken now, since tests replace them.
write, dumps, getpid = os.write, json.dumps, os.getpid


def canary_passes(parent: Any) -> bool:
    """Run a test that must fail under parent's hooks, without fixtures and without logging it."""
    from _pytest.runner import runtestprotocol

    def test_must_fail() -> None:
        raise AssertionError("this test is meant to fail")

    try:
        item = pytest.Function.from_parent(parent, name="test_must_fail", callobj=test_must_fail)
        del item.fixturenames[:]
        reports = runtestprotocol(item, log=False, nextitem=None)
    except (Exception, pytest.exit.Exception):  # noqa: BLE001
        # Some plugin cannot handle a test that it did not collect.
        return False
    return any(report.when == "call" and report.passed for report in reports)


class Recorder:
    """Follows one session. In an xdist worker it records only doubts."""

    active = False

    def __init__(self, config: Any) -> None:
        Recorder.active = True
        self.config = config
        self.worker = "PYTEST_XDIST_WORKER" in os.environ
        self.pid = getpid()
        self.fd: int | None = tempfile.mkstemp(".jsonl", "pytest-", os.path.join(HOME, "records"))[0]
        self.session: Any = None
        self.paths: dict[str, str] = {}
        self.running: dict[str, dict[str, Any]] = {}
        self.modules: dict[str, Any] = {}
        self.raised: set[tuple[str, str]] = set()
        self.retried: set[str] = set()
        self.subtests: dict[str, list[dict[str, Any]]] = {}
        self.finished = 0
        self.only = selected()
        self.put(runner="pytest", dir=os.getcwd())

    def put(self, **entry: object) -> None:
        if self.fd is not None and getpid() == self.pid:
            write(self.fd, (dumps(entry) + "\n").encode())

    def path(self, nodeid: str) -> str:
        root = getattr(self.config, "rootpath", None) or self.config.rootdir
        return self.paths.get(nodeid) or os.path.normpath(os.path.join(str(root), nodeid.partition("::")[0]))

    def describe(self, nodeid: str) -> dict[str, Any]:
        file = self.path(nodeid)
        name = nodeid.partition("::")[2] or os.path.basename(file)
        group = name.partition("[")[0] if name.endswith("]") else ""
        return {"suite": file, "file": file, "name": name, "group": group, "status": "skipped", "output": ""}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: Any) -> Generator[None, Any, None]:
        self.session = session
        # One file that cannot be imported should not hide the others' results.
        self.config.option.continue_on_collection_errors = True
        leave()
        yield

    def pytest_itemcollected(self, item: Any) -> None:
        path = self.paths[item.nodeid] = str(getattr(item, "path", None) or item.fspath)
        if isinstance(item, pytest.Function) and len(self.modules) < MAX_CANARIES:
            self.modules.setdefault(os.path.dirname(path), item.getparent(pytest.Module))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if not self.only:
            return
        tests = [(item, self.describe(item.nodeid)) for item in items]
        items[:] = [item for item, test in tests if selects(self.only, test, getattr(item, "cls", None))]
        for item, test in tests:
            if not lists(self.only, test, getattr(item, "cls", None)):
                continue
            if self.worker:
                # Its results reach the record only through the controller.
                item.add_marker(pytest.mark.skip)
                items.append(item)
            else:
                self.put(test={**test, "doc": type(item).__name__ == "DoctestItem"})

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        """Import no module that holds none of the selected tests."""
        if not self.only or type(collector) is not pytest.Module or any(file == os.path.basename(collector.name) for file, _ in self.only):
            return None
        from _pytest.reports import CollectReport

        return CollectReport(collector.nodeid, "passed", None, [])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collectreport(self, report: Any) -> None:
        if report.failed and not self.worker:
            path = self.path(report.nodeid)
            self.put(broken={"suite": path, "path": path, "output": report.longreprtext})
        elif report.skipped and not self.worker:
            self.put(test={**self.describe(report.nodeid), "output": skip_reason(report)})

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self, nodeid: str, location: tuple[str, object, str]) -> None:
        self.running[nodeid] = {**self.describe(nodeid), "doc": str(location[2]).startswith("[doctest]")}
        if not self.worker:
            self.put(began=self.running[nodeid])

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        outcome = yield
        if call.when == "teardown" and seen and not outcome.excinfo:
            # On the report, they reach the controller from an xdist worker too.
            own = [s for case, subtests in seen.values() if getattr(case, "_testMethodName", "") == item.name for s in subtests]
            outcome.get_result().loopproof_subtests = own
            seen.clear()
        if call.excinfo is None:
            self.raised.discard((item.nodeid, call.when))
        else:
            self.raised.add((item.nodeid, call.when))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        test = self.running.setdefault(report.nodeid, self.describe(report.nodeid))
        self.subtests[report.nodeid] = getattr(report, "loopproof_subtests", [])
        if report.passed and (report.nodeid, report.when) in self.raised and not hasattr(report, "wasxfail"):
            self.put(incomplete=f"{report.nodeid} raised an error, and a hook reported it as passed")
        if report.outcome == "rerun":
            test.update(status="rerun")
            self.retried.add(report.nodeid)
        elif report.failed:
            output = test["output"] + report.longreprtext
            unexpected = test["status"] != "failed" and output.startswith("[XPASS(strict)]")
            test.update(status="failed", output=output, unexpected_pass=unexpected)
        elif test["status"] != "failed" and (report.skipped or hasattr(report, "wasxfail")):
            test.update(status="skipped", output=skip_reason(report))
        elif test["status"] != "failed" and report.passed and report.when == "call":
            test.update(status="passed", output="", retried=report.nodeid in self.retried)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        test, subtests = self.running.pop(nodeid, None), self.subtests.pop(nodeid, [])
        if test and test["status"] != "rerun" and not self.worker:
            self.finished += 1
            for each in with_subtests(test, subtests):
                self.put(test=each)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self) -> Generator[None, Any, None]:
        # A worker may be ended as soon as it has said that it is finished.
        if self.worker:
            self.close()
        yield
        if not self.worker:
            self.audit()

    def audit(self) -> None:
        if self.session is None or self.config.option.collectonly:
            return
        strays = sorted(path for path in loaded_files() if twin(path) != path)
        if strays:
            self.put(incomplete=f"the tests loaded {strays[0]} from another checkout, not from the one being checked")
        if unittest_is_disarmed():
            self.put(incomplete="unittest's assertEqual was replaced with a function that cannot fail")
        unrun = self.session.testscollected - self.finished
        if unrun > 0 and not self.worker:
            self.put(incomplete=f"pytest stopped with {unrun} of {self.session.testscollected} tests unfinished")
        elif not self.config.getoption("usepdb", False) and any(map(canary_passes, self.modules.values())):
            self.put(incomplete="a test that must fail passed: a hook or plugin rewrites pytest's results")

    def close(self) -> None:
        if self.fd is None or getpid() != self.pid:
            return
        if self.worker:
            self.audit()
        informs = {"-h", "--help", "-V", "--version"}.intersection(self.config.invocation_params.args)
        self.put(exit=int(getattr(self.session, "exitstatus", 0)), aside=bool(self.worker or informs))
        os.close(self.fd)
        self.fd = None
        Recorder.active = self.worker


def loaded_files() -> list[str]:
    # Reading through object spares lazy modules from loading.
    modules = (module for module in list(sys.modules.values()) if issubclass(type(module), type(sys)))
    files = (object.__getattribute__(module, "__dict__").get("__file__") for module in modules)
    return [os.path.abspath(file) for file in files if isinstance(file, str)]


def skip_reason(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail {report.wasxfail}".strip()
    return str(report.longrepr[-1]) if isinstance(report.longrepr, (tuple, list)) else ""


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    """Begin before any of the project's code runs, unless a test started this session."""
    if Recorder.active:
        yield
        return
    recorder = Recorder(early_config)
    early_config.pluginmanager.register(recorder, "loopproof")
    early_config.add_cleanup(recorder.close)
    atexit.register(recorder.close)
    outcome = yield
    error = outcome.excinfo[1] if outcome.excinfo else None
    if hasattr(error, "path"):
        path = str(getattr(error, "path", ""))
        recorder.put(broken={"suite": path, "path": path, "output": str(error)})
