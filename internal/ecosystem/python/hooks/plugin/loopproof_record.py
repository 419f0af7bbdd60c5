"""What the recorders share."""

from __future__ import annotations

import json
import os
import re
import sys

from loopproof_subtests import may_have_subtests

HERE = os.path.dirname(os.path.abspath(__file__))
HOME = os.path.dirname(os.path.dirname(HERE))


def leave() -> None:
    """Take the probe out of the environment, so that runners started by tests are left alone."""
    marker = os.path.basename(HOME)
    # The processes that tests start must still import from the tree being checked.
    startup = os.path.join(os.path.dirname(HERE), "startup")
    with open(os.path.join(HOME, "folders.json"), encoding="utf-8") as file:
        carriers: list[dict[str, str]] = json.load(file)["carriers"]
    for carrier in carriers:
        name = carrier["variable"]
        value = os.environ.get(name, "")
        if "option" in carrier:
            value = re.sub(carrier["option"], "", value)
        else:
            value = os.pathsep.join(d for d in value.split(os.pathsep) if marker not in d or d == startup)
        if value:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)


def selected() -> set[tuple[str, str]]:
    """Read the files and functions of the tests to run, as results/only.go writes them. With none, all run.

    An empty name asks for a list of the tests of its file.
    """
    try:
        with open(os.path.join(HOME, "only.txt"), encoding="utf-8") as file:
            lines = [line.rstrip("\n").partition("\t") for line in file]
    except FileNotFoundError:
        return set()
    return {(os.path.basename(path), re.sub(r" #\d+$", "", name).partition("[")[0]) for path, _, name in lines}


def selects(only: set[tuple[str, str]], test: dict[str, str], kind: type | None) -> bool:
    """Report whether a test of the class kind is to run. Subtests can be listed in no other way."""
    file = os.path.basename(test["file"])
    return (file, test["name"].partition("[")[0]) in only or ((file, "") in only and may_have_subtests(kind))


def lists(only: set[tuple[str, str]], test: dict[str, str], kind: type | None) -> bool:
    """Report whether a test is only to be listed, as skipped."""
    return (os.path.basename(test["file"]), "") in only and not selects(only, test, kind)


def stand_down(runner: str, why: str) -> None:
    """Leave the record of a runner that could not be followed, so that only its exit status is seen."""
    import tempfile

    with os.fdopen(tempfile.mkstemp(".jsonl", "aside-", os.path.join(HOME, "records"))[0], "w", encoding="utf-8") as file:
        file.write(f"{json.dumps({'runner': runner, 'dir': os.getcwd()})}\n{json.dumps({'aside': True, 'unread': why, 'exit': 0})}\n")


def unittest_is_disarmed() -> bool:
    try:
        sys.modules["unittest"].TestCase().assertEqual(0, 1)
    except Exception:  # noqa: BLE001
        # It failed as it should, or no test uses it.
        return False
    return True
