"""The few calls of Playwright's page that tests need, for a stock Firefox, by Marionette.

Playwright's own driver sends commands that Firefox ESR does not know.
"""

import base64
import json
import socket
import subprocess
import time
from contextlib import contextmanager

PREFERENCES = {
    "marionette.port": 0,  # any free one, on loopback
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
}
KEYS = {"Tab": "\ue004", "Enter": "\ue006", "Escape": "\ue00c", "ArrowDown": "\ue015"}


class Page:
    def __init__(self, stream):
        self._stream = stream
        self.keyboard = self
        self._read()  # the greeting
        self._send("NewSession")

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def _send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert error is None, error
        return (result or {}).get("value")

    def visit(self, path, width=1280):
        self._send("SetWindowRect", width=width, height=900)
        self.goto("about:blank")
        self.goto(path.as_uri())
        return self

    def goto(self, url):
        self._send("Navigate", url=url)

    def go_back(self):
        self._send("Back")

    def evaluate(self, expression):
        return self._send("ExecuteScript", script=f"return ({expression})", args=[])

    def press(self, key):
        actions = [{"type": kind, "value": KEYS.get(key, key)} for kind in ("keyDown", "keyUp")]
        self._send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def pdf(self):
        return base64.b64decode(self._send("Print"))


@contextmanager
def launched(program, profile):
    lines = (f"user_pref({json.dumps(key)}, {json.dumps(x)});\n" for key, x in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        port = profile / "MarionetteActivePort"
        deadline = time.monotonic() + 600
        while not (port.exists() and port.read_text()):
            assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
            time.sleep(0.05)
        with (
            socket.create_connection(("127.0.0.1", int(port.read_text())), 600) as connection,
            connection.makefile("rwb") as stream,
        ):
            yield Page(stream)
    finally:
        process.terminate()
        process.wait()
