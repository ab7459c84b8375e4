"""Real OpenSearch nodes on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

PREFIX = Path(os.environ.get("OPENSEARCH_PREFIX") or Path(__file__).parents[1] / ".opensearch")
MISSING = "OpenSearch is not installed. .ci/run installs it, or set OPENSEARCH_PREFIX to a conda environment"
_NOBODY = 65534  # It refuses to run as root.


def is_installed():
    return (PREFIX / "libexec/opensearch").is_dir()


class Node:
    def __init__(self, port, process):
        self.host = f"127.0.0.1:{port}"
        self.process = process

    def ask(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = Request(
            f"http://{self.host}{path}", data, {"Content-Type": "application/json"}, method=method
        )
        with build_opener(ProxyHandler({})).open(request, timeout=120) as reply:
            return json.load(reply)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def cluster(size=1, heap="512m", quick_start=True, settings=None):
    """Gives the nodes, once they have joined. The first is the cluster's manager."""
    ports = _free_ports(2 * size)
    with tempfile.TemporaryDirectory(prefix="opensearch-") as folder, ExitStack() as stack:
        root = Path(folder)
        root.chmod(0o755)
        # A copy, since the user that runs it may not be let into the folder where it is installed.
        for part in ("libexec/opensearch", "lib"):
            shutil.copytree(PREFIX / part, root / part, symlinks=True, copy_function=_link_or_copy)
        (root / "libexec/opensearch/plugins").mkdir(exist_ok=True)
        options = f"-Xms{heap} -Xmx{heap}{' -XX:TieredStopAtLevel=1' * quick_start}"
        nodes = []
        for number in range(size):
            nodes.append(
                _start(
                    root, number, ports[number], ports[size + number], ports[size], options, settings or {}
                )
            )
            stack.callback(nodes[-1].kill)
        for number, node in enumerate(nodes):
            _wait_for(node, size, root / f"node{number}/output")
        yield nodes


def _start(root, number, port, transport_port, manager_port, java_options, more_settings):
    home = root / "libexec/opensearch"
    own = root / f"node{number}"
    (own / "config").mkdir(parents=True)
    shutil.copy(home / "config/log4j2.properties", own / "config")
    (own / "config/jvm.options").write_text(
        f"-XX:+UseSerialGC\n--add-modules=jdk.incubator.vector\n-javaagent:{home}/agent/opensearch-agent.jar\n"
        f"--add-opens=java.base/java.nio=ALL-UNNAMED\n-Djava.io.tmpdir={own}\n"
    )
    settings = {
        "node.name": f"node{number}",
        "node.roles": ["data", "cluster_manager"] if number == 0 else ["data"],
        "path.data": str(own / "data"),
        "path.logs": str(own / "logs"),
        "network.host": "127.0.0.1",
        "http.port": port,
        "transport.port": transport_port,
        "discovery.seed_hosts": [f"127.0.0.1:{manager_port}"],
        "cluster.initial_cluster_manager_nodes": ["node0"],
        "cluster.routing.allocation.disk.threshold_enabled": False,
    }
    (own / "config/opensearch.yml").write_text(json.dumps(settings | more_settings))
    identity = {}
    if os.geteuid() == 0:
        identity = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
        for path in (own, *own.rglob("*")):
            os.chown(path, _NOBODY, _NOBODY)
    environment = {
        "PATH": os.defpath,
        "OPENSEARCH_JAVA_HOME": str(root / "lib/jvm"),
        "OPENSEARCH_PATH_CONF": str(own / "config"),
        "OPENSEARCH_TMPDIR": str(own),
        "OPENSEARCH_JAVA_OPTS": java_options,
    }
    with (own / "output").open("wb") as output:
        process = subprocess.Popen(
            [home / "bin/opensearch"],
            env=environment,
            cwd=own,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **identity,
        )
    return Node(port, process)


def _wait_for(node, size, output):
    deadline = time.monotonic() + 600
    while node.process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            if node.ask("GET", "/_cluster/health")["number_of_nodes"] == size:
                return
        time.sleep(0.5)
    raise RuntimeError(f"OpenSearch did not start:\n{output.read_text()[-3000:]}")


def _free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
