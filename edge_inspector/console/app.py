"""The Flask application: the page, the routes, and the guards that stand before all of them."""

from flask import Flask, Response, jsonify, request
from prometheus_client import CollectorRegistry
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import HTTPException, Unauthorized

from edge_inspector.console.access import SESSION_S, Access, cookie_name
from edge_inspector.console.backend import Backend
from edge_inspector.console.other_sites import require_own_host, require_own_site
from edge_inspector.console.refusal import OF_THE_LINE, Refusal
from edge_inspector.console.routes import defects, history, language, live, monitoring, rolls, styles, teaching
from edge_inspector.console.routes.exchange import Values, read
from edge_inspector.errors import InputError
from edge_inspector.line.api import Refused
from edge_inspector.line.client import LineUnavailable
from edge_inspector.plant.costs import CostCollector
from edge_inspector.plant.feed import Feed
from edge_inspector.plant.metrics import LineCollector
from edge_inspector.records.reader import NotRecorded
from edge_inspector.records.writer import NotStored
from edge_inspector.reports.documents import Document

# None of these tells anything about the cloth.
OPEN_TO_ALL = {"page", "static", "sign_in", "sign_out", "monitoring.health", "language.languages", "language.words"}
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
STATUS_CODES = {NotRecorded: 404, NotStored: 507, InputError: 400, LineUnavailable: 503, OSError: 507}


class SignIn(Values):
    password: str


def create_app(backend: Backend, access: Access, feed: Feed | None, largest_upload_bytes: int) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = largest_upload_bytes
    registry = CollectorRegistry()
    registry.register(LineCollector(backend.line.status_if_answering, backend.graded, feed))
    registry.register(CostCollector(backend.settings, backend.line.status_if_answering))
    app.extensions.update(backend=backend, metrics=registry)
    for module in (live, rolls, defects, history, styles, teaching, monitoring, language):
        app.register_blueprint(module.routes)

    @app.before_request
    def guard() -> None:
        require_own_host(request, backend.settings.console)
        require_own_site(request)
        credentials = request.host, request.headers.get("Cookie"), request.headers.get("Authorization")
        if request.endpoint not in OPEN_TO_ALL and not access.admits(request.remote_addr or "", *credentials):
            # A Basic challenge would make a browser show its own password box over the page's.
            scheme = "cookie" if request.path.startswith("/api/") else "basic"
            raise Unauthorized("Sign in first.", www_authenticate=WWWAuthenticate(scheme, {"realm": "inspector"}))

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post("/api/session")
    def sign_in() -> Response:
        if not access.is_password(request.remote_addr or "", read(SignIn).password):
            raise Refusal("That is not the password.", status=401)
        response = jsonify({})
        name, token = cookie_name(request.host), access.sign_in()
        response.set_cookie(name, token, SESSION_S, secure=request.is_secure, httponly=True, samesite="Strict")
        return response

    @app.delete("/api/session")
    def sign_out() -> Response:
        access.sign_out(request.cookies.get(cookie_name(request.host), ""))
        response = jsonify({})
        response.delete_cookie(cookie_name(request.host))
        return response

    for kind in (HTTPException, *STATUS_CODES):
        app.register_error_handler(kind, _explain)
    return app


def _explain(error: Exception) -> tuple[Document, int, list[tuple[str, str]]]:
    """The answer's body, status and headers."""
    if isinstance(error, HTTPException):
        headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
        return {"error": error.description}, error.code or 500, headers
    if isinstance(error, Refusal):
        headers = [("Retry-After", "60")] if error.status == 429 else []
        return {"error": str(error), "words": error.words, "figures": error.figures}, error.status, headers
    if isinstance(error, Refused) and error.code in OF_THE_LINE:
        status, words = OF_THE_LINE[error.code]
        return {"error": str(error), "words": words, "figures": error.figures}, status, []
    status = next(code for kind, code in STATUS_CODES.items() if isinstance(error, kind))
    return {"error": f"Storage failed: {error.strerror}." if isinstance(error, OSError) else str(error)}, status, []
