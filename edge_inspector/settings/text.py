"""YAML as people save it, read into lists, dicts and text. The schema gives the types, so `off` and `007` stay text."""

import codecs
import re
from pathlib import Path
from typing import Any

import yaml

from edge_inspector.errors import InputError

MAX_CONFIG_BYTES = 64 * 1024
MAX_DEPTH = 8
MAX_VALUES = 5000  # aliases count each time they are used

Key = tuple[str | int, ...]


def read_text(path: Path) -> str:
    """The file's text with plain newlines, and each tab as two spaces."""
    with path.open("rb") as file:
        data = file.read(MAX_CONFIG_BYTES + 1)
    if len(data) > MAX_CONFIG_BYTES:
        raise InputError(f"{path}: a config may be {MAX_CONFIG_BYTES // 1024} KiB at most")
    try:
        text = data.decode("utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text; save the file as UTF-8") from None
    return re.sub(r"\r\n?", "\n", text).replace("\t", "  ").replace("\N{NO-BREAK SPACE}", " ")


def parse(text: str, path: Path) -> tuple[dict[str, Any], dict[Key, int]]:
    """The document, and the line on which each key stands. A key without a value holds None."""
    try:
        _refuse_deep_nesting(text, path)
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise InputError(f"{path}, line {mark.line + 1 if mark else 1}: not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line}: holds a character that is not text") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path}: expected lines of `key: value`; `edge-inspector example` prints a config")
    lines: dict[Key, int] = {}
    return _convert(root, (), lines, path), lines


def _refuse_deep_nesting(text: str, path: Path) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH and event.start_mark:
            raise InputError(f"{path}, line {event.start_mark.line + 1}: nested more than {MAX_DEPTH} deep")


def _convert(node: yaml.Node, key: Key, lines: dict[Key, int], path: Path) -> Any:
    lines.setdefault(key, node.start_mark.line + 1)
    if len(key) > MAX_DEPTH or len(lines) > MAX_VALUES:
        raise InputError(f"{path}: a config may hold {MAX_VALUES} values, nested {MAX_DEPTH} deep, at most")
    if isinstance(node, yaml.ScalarNode):
        return None if node.style is None and node.value in ("", "~", "null") else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_convert(item, (*key, index), lines, path) for index, item in enumerate(node.value)]
    mapping = {}
    for name, value in node.value:
        line = name.start_mark.line + 1
        if not isinstance(name, yaml.ScalarNode):
            raise InputError(f"{path}, line {line}: a key must be a plain word")
        if isinstance(node, yaml.MappingNode) and node.flow_style and name.value.isdecimal():
            raise InputError(f"{path}, line {line}: in braces a comma ends the number; write a decimal point")
        inner = (*key, name.value)
        if inner in lines:
            raise InputError(f"{path}, line {line}: {name.value} is already set on line {lines[inner]}; keep one")
        lines[inner] = line
        mapping[name.value] = _convert(value, inner, lines, path)
    return mapping
