"""The system's Firefox, driven over WebDriver BiDi. Playwright drives only its own patched build."""

import itertools
import json
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from websockets.sync.client import connect

from tests.servers import eventually, unused_port

# WebDriver's code points for keys that type nothing.
KEYS = {"Enter": "\ue007", "Escape": "\ue00c", "Tab": "\ue004", "Control": "\ue009", "ArrowDown": "\ue015"}
PREFERENCES = {
    # Whatever Firefox itself would fetch goes to a closed port. Loopback never goes through a proxy.
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "app.update.disabledForTesting": True,
}


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self._numbers = itertools.count(1)
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def go_back(self):
        self._call("browsingContext.traverseHistory", context=self._context, delta=-1)

    def evaluate(self, function, argument=None):
        """Calls a JavaScript function, which may be async. Its argument and result travel as JSON."""
        call = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        target = {"context": self._context}
        reply = self._call("script.evaluate", expression=call, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def wait_for(self, function):
        """Waits for a JavaScript function to give a true value, even while pages come and go."""

        def attempt():
            try:
                return self.evaluate(function)
            except AssertionError:
                return None

        return eventually(attempt)

    def type(self, text):
        self._keys([(kind, key) for key in text for kind in ("keyDown", "keyUp")])

    def press(self, chord):
        """Presses keys together, as in "Control+k"."""
        keys = [KEYS.get(name, name) for name in chord.split("+")]
        self._keys([("keyDown", key) for key in keys] + [("keyUp", key) for key in reversed(keys)])

    def _keys(self, strokes):
        actions = [{"type": kind, "value": key} for kind, key in strokes]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self._call("input.performActions", context=self._context, actions=[keyboard])

    def _call(self, method, **parameters):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (reply := json.loads(self._socket.recv(timeout=120))).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def firefox(languages="en"):
    """A tab in a new profile. Skips the test if there is no Firefox."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    closed_port = unused_port()
    preferences = PREFERENCES | {
        "network.proxy.http_port": closed_port,
        "network.proxy.ssl_port": closed_port,
        "intl.accept_languages": languages,
    }
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        lines = [
            f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items()
        ]
        Path(profile, "user.js").write_text("\n".join(lines))
        log = Path(profile, "log")
        command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
        with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
            try:
                address = eventually(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()), 120)[0]
                with connect(f"{address}/session", proxy=None, open_timeout=120, max_size=None) as socket:
                    yield Tab(socket)
            finally:
                process.terminate()
