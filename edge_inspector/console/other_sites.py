"""Guards against other sites that a weaver's browser has open."""

import ipaddress
import socket
from urllib.parse import urlsplit

from flask import Request
from werkzeug.exceptions import Forbidden, MisdirectedRequest, UnsupportedMediaType

from edge_inspector.settings.console import ConsoleSettings


def require_own_host(request: Request, settings: ConsoleSettings) -> None:
    """Stops DNS rebinding, where a foreign site points its own name at this box."""
    try:
        name = (urlsplit(f"//{request.headers.get('Host', '')}").hostname or "").rstrip(".")
    except ValueError:
        name = ""
    own_name = socket.gethostname().lower()
    if name in {"localhost", own_name, f"{own_name}.local", *(name.lower() for name in settings.host_names)}:
        return
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        address = None
    on_every_address = settings.host.is_unspecified or settings.proxy
    if address is None or not (address.is_loopback or address == settings.host or on_every_address):
        raise MisdirectedRequest("This is not one of the console's names. Add it to console.host_names.")


def require_own_site(request: Request) -> None:
    """Stops a change that another site's page asks the browser to make."""
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if site not in (None, "same-origin") or (not site and origin and origin.partition("://")[2] != request.host):
        raise Forbidden("Changes from another site are refused.")
    # A form cannot send these types, and a script can only after a preflight, which is never granted.
    if request.method == "POST" and request.mimetype not in ("application/json", "application/octet-stream"):
        raise UnsupportedMediaType("Send Content-Type: application/json, or application/octet-stream for a bundle.")
