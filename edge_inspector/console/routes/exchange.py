"""Reading a request's values and naming a download."""

import re
from typing import TypeVar
from urllib.parse import quote

from flask import Response, request
from pydantic import BaseModel, ConfigDict, ValidationError

from edge_inspector.console.refusal import Refusal
from edge_inspector.console.words import translatable

MEDIA_TYPES = {"html": "text/html", "csv": "text/csv", "json": "application/json"}
REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
PLAIN_WORDS = {
    "greater_than": translatable("The number must be above {limit}."),
    "greater_than_equal": translatable("The number must be {limit} or more."),
    "less_than_equal": translatable("The number must be {limit} or less."),
    "string_too_long": translatable("A name can have at most {limit} characters."),
    "control_character": translatable("A name cannot hold a line break or a tab."),
}


class Values(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class ReportForm(Values):
    inline: bool = False
    decimal_comma: bool = False


V = TypeVar("V", bound=Values)


def read(values: type[V]) -> V:
    """From the JSON body of a change, or else from the query."""
    try:
        if request.method in ("POST", "PUT", "PATCH"):
            return values.model_validate_json(request.get_data() or b"{}")
        return values.model_validate(request.args.to_dict())
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"])) or "body"
        if words := PLAIN_WORDS.get(problem["type"]):
            limit = next(iter(problem.get("ctx", {}).values()), 0)
            raise Refusal(words, key=key, limit=int(limit) if limit == int(limit) else limit) from None
        raise Refusal("That value cannot be used.", key=key, detail=problem["msg"]) from None


def as_report(content: bytes, form: str, stem: str, inline: bool) -> Response:
    response = Response(content, mimetype=MEDIA_TYPES[form], headers={"Content-Security-Policy": REPORT_POLICY})
    return response if inline else as_download(response, stem, f".{form}")


def as_download(response: Response, stem: str, suffix: str) -> Response:
    name = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|\u202a-\u202e\u2066-\u2069]', "_", stem)[:60] + suffix
    plain = re.sub(r"[^A-Za-z0-9.-]", "_", name)
    response.headers["Content-Disposition"] = f"attachment; filename={plain}; filename*=UTF-8''{quote(name, safe='')}"
    return response
