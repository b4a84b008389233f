"""A plain HTTP client for a console that is really listening."""

import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit


class Console:
    def __init__(self, address):
        self.address, self.port = address, urlsplit(address).port

    def request(self, method, path, body=None, **headers):
        """Returns the status and the body, parsed if it is JSON."""
        is_file = isinstance(body, bytes)
        headers["Content-Type"] = "application/octet-stream" if is_file else "application/json"
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=90)) as connection:
            connection.request(method, path, body if is_file or body is None else json.dumps(body), headers)
            response = connection.getresponse()
            content = response.read()
        return response.status, json.loads(content) if response.headers.get_content_subtype() == "json" else content

    def ok(self, method, path, body=None):
        status, answer = self.request(method, f"/api/{path}", body)
        assert status in (200, 201), answer
        return answer
