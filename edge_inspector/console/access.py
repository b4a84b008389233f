"""Who may use the console: the password, and the cookie that stands for it."""

import hashlib
import hmac
import threading
import time
from collections.abc import Callable
from unicodedata import normalize

from itsdangerous import BadData, TimestampSigner
from werkzeug.datastructures import Authorization
from werkzeug.exceptions import TooManyRequests
from werkzeug.http import parse_cookie

COOKIE = "inspector_session"
SESSION_S = 90 * 24 * 3600
GUESSES_A_MINUTE = 10


class Gate:
    """Checks the password and the cookie that stands for it. With no password, it admits everyone."""

    def __init__(self, password: str | None, secret: bytes, clock_s: Callable[[], float] = time.monotonic) -> None:
        self._is_open = password is None
        self._secret, self._clock_s = secret, clock_s
        self._digest = self._digest_of(password or "")
        self._signer = TimestampSigner(self._digest, digest_method=hashlib.sha256)  # a new password signs all out
        self._lock = threading.Lock()
        self._minute = 0
        self._wrong_guesses: dict[str, int] = {}  # by address, in this minute

    def admits(self, address: str, cookies: str | None, authorization: str | None) -> bool:
        """Takes the Cookie and Authorization headers. Programs use HTTP Basic, with any user name."""
        if self._is_open or self._is_session(parse_cookie(cookies).get(COOKIE, "")):
            return True
        credentials = Authorization.from_header(authorization)
        return bool(credentials and credentials.password and self.is_password(address, credentials.password))

    def is_password(self, address: str, guess: str) -> bool:
        with self._lock:
            if (minute := int(self._clock_s() // 60)) != self._minute:
                self._minute, self._wrong_guesses = minute, {}
            if self._wrong_guesses.get(address, 0) >= GUESSES_A_MINUTE:
                raise TooManyRequests("Too many wrong passwords. Wait a minute.", retry_after=60)
            if hmac.compare_digest(self._digest_of(guess), self._digest):
                return True
            self._wrong_guesses[address] = self._wrong_guesses.get(address, 0) + 1
            return False

    def new_session(self) -> str:
        return self._signer.sign("weaver").decode()

    def _is_session(self, cookie: str) -> bool:
        try:
            _, signed_at = self._signer.unsign(cookie, return_timestamp=True)
        except BadData:
            return False
        return time.time() - signed_at.timestamp() < SESSION_S  # not max_age: a Pi's clock can start in the past

    def _digest_of(self, password: str) -> bytes:
        return hmac.digest(self._secret, normalize("NFC", password.strip()).encode(errors="replace"), "sha256")
