"""One line of `gazed doctor`."""

from typing import Literal

import msgspec

Level = Literal["ok", "warn", "fail"]


class Finding(msgspec.Struct, frozen=True):
    """The result of one check.

    Attributes:
        check: Its name.
        level: A "fail" makes the command fail.
        found: What was measured.
        advice: What to do about it, unless it is "ok".
    """

    check: str
    level: Level
    found: str
    advice: str = ""


def judge(check: str, found: str, fine: bool, otherwise: Level, advice: str) -> Finding:
    """A finding that carries advice only if something is wrong.

    Args:
        check: Its name.
        found: What was measured.
        fine: Whether that is as it should be.
        otherwise: The level if it is not.
        advice: What to do then.
    """
    return Finding(check, "ok", found) if fine else Finding(check, otherwise, found, advice)
