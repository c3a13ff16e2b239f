"""The viewer's server, started as a user starts it."""

import http.client
import json
import signal
import subprocess
import time
from urllib.parse import parse_qs, urlsplit

from support.command import COMMAND


class Server:
    """It inherits the test's empty environment."""

    def __init__(self, *arguments, cwd=None):
        command = [*COMMAND, *(arguments or ("serve", "--port", "0")), "--no-open"]
        self.process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()
        assert self.address, self.process.communicate()[1]
        parts = urlsplit(self.address)
        self.port, self.token = parts.port, parse_qs(parts.query)["token"][0]
        self.origin = f"http://{parts.netloc}"

    def open(self, path, body=None, headers=None):
        """A response that has not been read. `headers` replace the usual one, which carries the token."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        headers = {"Authorization": f"Bearer {self.token}"} if headers is None else headers
        data = None if body is None else json.dumps(body)
        connection.request("POST" if data else "GET", path, data, {"Connection": "close", **headers})
        return connection.getresponse()

    def status(self, path, **options):
        with self.open(path, **options) as response:
            return response.status

    def get(self, path, **options):
        with self.open(path, **options) as response:
            data = response.read()
        assert response.status == 200, data
        return data

    def json(self, path):
        return json.loads(self.get(path))

    def stop(self, signal=signal.SIGINT):
        """What it wrote to standard error."""
        self.process.send_signal(signal)
        try:
            errors = self.process.communicate(timeout=20)[1]
        finally:
            self.process.kill()
        assert "Traceback" not in errors, errors
        return errors


def eventually(check, seconds=20):
    deadline = time.monotonic() + seconds
    while not check():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
