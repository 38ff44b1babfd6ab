"""The one exception."""

from typing import Any

Json = dict[str, Any]


class Error(Exception):
    """Any failure.

    `kind` is "usage" for a wrong call, "data" for bad data and "io" for a failed read, write or process.
    `file`, `record`, `offset` and `key` place the first problem, where they are known. `report` is all that
    the command found, as `--json` prints it.
    """

    __module__ = "tfshard"

    def __init__(self, message: str, kind: str = "usage", report: Json | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.report: Json = report or {}
        self.problems: list[Json] = self.report.get("problems", [])
        first = self.problems[0] if self.problems else {}
        self.file: str | None = first.get("file") or None
        self.record: int | None = first.get("record")
        self.offset: int | None = first.get("offset")
        self.key: str | None = first.get("key")


def describe(problem: Json) -> str:
    """Puts a problem's place before its message."""
    record = f"record {problem['record']}" if "record" in problem else None
    key = problem.get("key")
    key = f"key {key!r}" if key and not problem["message"].startswith(f'sample "{key}"') else None
    return ": ".join(filter(None, [problem.get("file"), record, key, problem["message"]]))


def failure(report: Json, verdict: str = "") -> Error:
    """Returns the exception for a report that has problems."""
    problems, shown = report["problems"], 5
    lines = [describe(problem) for problem in problems[:shown]]
    if len(problems) > shown:
        lines.append(f"and {len(problems) - shown} more, which this error's problems lists")
    if verdict and not any(problem["message"] in verdict for problem in problems):
        lines.append(verdict)
    return Error("\n".join(lines), report.get("kind") or problems[0]["kind"], report)
