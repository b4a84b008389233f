"""Writing measured figures into a config file, with its comments kept."""

import io
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from edge_inspector.files import write_atomically
from edge_inspector.settings.loading import settings_from_text
from edge_inspector.settings.text import Key, read_text


def save_values(path: Path, values: Mapping[Key, Any]) -> None:
    """The file stays as it was unless the result is a valid config."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.load(read_text(path))
    for (*sections, name), value in values.items():
        section = document
        for step in sections:
            if isinstance(step, str) and section.get(step) is None:
                section[step] = {}
            section = section[step]
        section[name] = value
    text = io.StringIO()
    yaml.dump(document, text)
    settings_from_text(text.getvalue(), path)
    target = path.resolve()
    owner = target.stat()
    with write_atomically(target) as file:
        file.write(text.getvalue().encode())
        shutil.copymode(target, file.name)
        if os.geteuid() == 0:  # the service must still be able to read what root has saved
            os.chown(file.name, owner.st_uid, owner.st_gid)


def with_values(section: Any, values: Mapping[Key, Any]) -> Any:
    """A copy of the settings with these values, unchecked."""
    for (step, *rest), value in values.items():
        if isinstance(step, int):
            section = (*section[:step], with_values(section[step], {tuple(rest): value}), *section[step + 1 :])
        else:
            inner = with_values(getattr(section, step), {tuple(rest): value}) if rest else value
            section = section.model_copy(update={step: inner})
    return section
