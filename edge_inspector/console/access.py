"""Who may use the console: the password, and the tablets that are signed in with it."""

import hashlib
import hmac
import json
import os
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from werkzeug.datastructures import Authorization
from werkzeug.http import parse_cookie
from werkzeug.security import check_password_hash, generate_password_hash

from edge_inspector.console.refusal import Refusal
from edge_inspector.files import write_atomically

SESSION_S = 90 * 24 * 3600
MOST_SESSIONS = 1000
GUESSES_A_MINUTE = 10


def cookie_name(host: str) -> str:
    """A browser sends a host's cookies to all its ports, so two looms on one host need two names."""
    port = host.rpartition(":")[2]
    return f"inspector_session_{port}" if port.isascii() and port.isdecimal() else "inspector_session"


class Access:
    """With no password, it admits everyone. Sessions are kept in `folder`, so that they outlast a restart."""

    def __init__(self, password: str | None, folder: Path, clock_s: Callable[[], float] = time.monotonic) -> None:
        self.has_password = password is not None
        self._password = _digest(normalize("NFC", (password or "").strip()))
        self._path, self._clock_s = folder / "console-sessions", clock_s
        self._lock = threading.Lock()
        self._minute = 0
        self._wrong_guesses: dict[str, int] = {}  # by address, in this minute
        self._password_hash, self._sessions = self._load()

    def admits(self, address: str, host: str, cookies: str | None, authorization: str | None) -> bool:
        """Takes the Host, Cookie and Authorization headers. Programs use HTTP Basic, with any user name."""
        if not self.has_password:
            return True
        signed_in_at = self._sessions.get(_digest(parse_cookie(cookies).get(cookie_name(host), "")))
        if signed_in_at is not None and time.time() - signed_in_at < SESSION_S:
            return True
        credentials = Authorization.from_header(authorization)
        return bool(credentials and credentials.password and self.is_password(address, credentials.password))

    def is_password(self, address: str, guess: str) -> bool:
        with self._lock:
            if (minute := int(self._clock_s() // 60)) != self._minute:
                self._minute, self._wrong_guesses = minute, {}
            if self._wrong_guesses.get(address, 0) >= GUESSES_A_MINUTE:
                raise Refusal("Too many wrong passwords. Wait a minute.", status=429)
            if hmac.compare_digest(_digest(normalize("NFC", guess.strip())), self._password):
                return True
            self._wrong_guesses[address] = self._wrong_guesses.get(address, 0) + 1
            return False

    def sign_in(self) -> str:
        """Returns the cookie's value."""
        token = secrets.token_urlsafe(32)
        with self._lock:
            self._sessions = dict([*self._sessions.items(), (_digest(token), time.time())][-MOST_SESSIONS:])
            self._save()
        return token

    def sign_out(self, token: str) -> None:
        with self._lock:
            if self._sessions.pop(_digest(token), None) is not None:
                self._save()

    def _load(self) -> tuple[str, dict[str, float]]:
        """Another password ends every session for good: going back to the old one revives none."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            kept = json.loads(self._path.read_bytes())
            if self.has_password and check_password_hash(kept["password"], self._password):
                return kept["password"], kept["sessions"]
        self._forget()
        return generate_password_hash(self._password) if self.has_password else "", {}

    def _save(self) -> None:
        try:
            with write_atomically(self._path) as file:
                os.fchmod(file.fileno(), 0o600)
                file.write(json.dumps({"password": self._password_hash, "sessions": self._sessions}).encode())
        except OSError:  # on a full disk, tablets sign in again after a restart
            self._forget()

    def _forget(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
