"""The addresses that monitoring systems poll."""

from flask import Blueprint, Response, current_app
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from edge_inspector.console.backend import backend
from edge_inspector.reports.documents import Document

routes = Blueprint("monitoring", __name__)


@routes.get("/healthz")
def health() -> tuple[Document, int]:
    """An alarm is healthy: the inspector is doing its job."""
    status = backend().line.status_if_answering()
    is_healthy = status is not None and status.state not in ("fault", "starting")
    return {"healthy": is_healthy}, 200 if is_healthy else 503


@routes.get("/metrics")
def metrics() -> Response:
    return Response(generate_latest(current_app.extensions["metrics"]), content_type=CONTENT_TYPE_LATEST)
