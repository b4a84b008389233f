"""The Flask application: the page, the routes, and the guards that stand before all of them."""

from flask import Flask, Response, jsonify, request
from prometheus_client import CollectorRegistry
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import HTTPException, Unauthorized

from edge_inspector.console.access import COOKIE, SESSION_S, Gate
from edge_inspector.console.other_sites import require_own_host, require_own_site
from edge_inspector.console.remote import LineUnavailable
from edge_inspector.console.routes import defects, live, monitoring, rolls, styles, teaching
from edge_inspector.console.routes.exchange import Values, read
from edge_inspector.console.station import Station
from edge_inspector.errors import InputError
from edge_inspector.plant.feed import Feed
from edge_inspector.plant.metrics import LineCollector
from edge_inspector.records.reports.reader import NotRecorded

OPEN_TO_ALL = {"page", "static", "sign_in", "monitoring.health"}  # none of these tells anything about the cloth
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
STATUS_CODES = {NotRecorded: 404, InputError: 400, LineUnavailable: 503, OSError: 507}


class SignIn(Values):
    password: str


def create_app(station: Station, gate: Gate, feed: Feed | None, largest_upload_bytes: int) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = largest_upload_bytes
    registry = CollectorRegistry()
    registry.register(LineCollector(station.line.status_if_answering, station.graded, feed))
    app.extensions.update(station=station, metrics=registry)
    for module in (live, rolls, defects, styles, teaching, monitoring):
        app.register_blueprint(module.routes)

    @app.before_request
    def guard() -> None:
        require_own_host(request, station.settings.console)
        require_own_site(request)
        credentials = request.headers.get("Cookie"), request.headers.get("Authorization")
        if request.endpoint not in OPEN_TO_ALL and not gate.admits(request.remote_addr or "", *credentials):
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
        if not gate.is_password(request.remote_addr or "", read(SignIn).password):
            raise Unauthorized("That is not the password.")
        response = jsonify({})
        response.set_cookie(COOKIE, gate.new_session(), max_age=SESSION_S, httponly=True, samesite="Strict")
        return response

    for kind in (HTTPException, *STATUS_CODES):
        app.register_error_handler(kind, _explain)
    return app


def _explain(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        response = jsonify(error=error.description)
        response.status_code = error.code or 500
        response.headers.update([header for header in error.get_headers() if header[0] != "Content-Type"])
        return response
    response = jsonify(error=f"Storage failed: {error.strerror}." if isinstance(error, OSError) else str(error))
    response.status_code = next(code for kind, code in STATUS_CODES.items() if isinstance(error, kind))
    return response
