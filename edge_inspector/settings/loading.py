"""From a config file to `Settings`, or to one line that names the key and the fix."""

import difflib
import re
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from edge_inspector.errors import InputError
from edge_inspector.settings.schema import Settings
from edge_inspector.settings.text import Key, parse, read_text


def load_settings(path: Path) -> Settings:
    return settings_from_text(read_text(path), path)


def settings_from_text(text: str, path: Path) -> Settings:
    """Check the text of the config at `path`. Relative paths in it start at the file's folder."""
    document, lines = parse(text, path)
    while True:
        try:
            return _with_paths_from(Settings.model_validate(document), path.absolute().parent)
        except ValidationError as error:
            problems = error.errors()
        if not [problem for problem in problems if _mend(document, problem)]:
            # A misspelt key also shows as a missing one, and the misspelling says more.
            problem = min(problems, key=lambda problem: problem["type"] != "extra_forbidden")
            raise InputError(_describe(problem, lines, path))


def _mend(document: Any, problem: Any) -> bool:
    """Put right what can mean only one thing: an empty section, capitals in a choice, a decimal comma."""
    given, kind = problem["input"], problem["type"]
    mended: Any
    if given is None and kind in ("model_type", "tuple_type"):
        mended = {} if kind == "model_type" else []
    elif kind == "literal_error" and isinstance(given, str) and given != given.lower():
        mended = given.lower()
    elif kind in ("float_parsing", "int_parsing") and re.fullmatch(r"[-+]?\d+,\d+", given):
        if _could_be_thousands(given):
            return False
        mended = given.replace(",", ".")
    else:
        return False
    for step in problem["loc"][:-1]:
        document = document[step]
    document[problem["loc"][-1]] = mended
    return True


def _could_be_thousands(text: Any) -> bool:
    return isinstance(text, str) and bool(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text))


def _describe(problem: Any, lines: dict[Key, int], path: Path) -> str:
    key: Key = problem["loc"]
    given, message = problem["input"], problem["msg"].removeprefix("Value error, ")
    if not key:  # the checks across sections start with the key
        name, message = message.split(": ", 1)
        key = tuple(int(step) if step.isdigit() else step for step in name.split("."))
    elif problem["type"] == "extra_forbidden":
        known = _keys_beside(key)
        close = difflib.get_close_matches(str(key[-1]), known, 1)
        message = "unknown key; " + (f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}")
    elif problem["type"] == "missing":
        message = "missing; add it"
    elif given is None:
        message = "it has no value; give one, or remove the line"
    elif problem["type"] == "model_type":
        message = "expected indented lines of `key: value` under it"
    elif problem["type"] == "tuple_type":
        message = "expected a list: put the items in [ ], or start each with `- `"
    elif problem["type"].endswith("_parsing") and _could_be_thousands(given):
        message = f"{given} is ambiguous; write {given.replace(',', '')} or {given.replace(',', '.')}"
    elif isinstance(given, str):
        message = f"{given[:40]!r}: {message[0].lower()}{message[1:]}"
    line = next((lines[key[:length]] for length in range(len(key), 0, -1) if key[:length] in lines), None)
    return f"{path}{f', line {line}' if line else ''}: {'.'.join(map(str, key))}: {message}"


def _keys_beside(key: Key) -> list[str]:
    section: Any = Settings
    for step in key[:-1]:
        if isinstance(step, str):
            annotation = section.model_fields[step].annotation
            section = next(iter(get_args(annotation)), annotation)  # the X of `X | None` or `tuple[X, ...]`
    return list(section.model_fields)


def _with_paths_from(value: Any, folder: Path) -> Any:
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: _with_paths_from(inner, folder) for name, inner in value})
    if isinstance(value, tuple):
        return tuple(_with_paths_from(inner, folder) for inner in value)
    if isinstance(value, Path):
        return folder / (value.expanduser() if value.parts[:1] == ("~",) else value)
    return value
