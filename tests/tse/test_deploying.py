"""Runs the blocks of docs/deploying.md, with only their paths, ports and hosts changed."""

import configparser
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tse
from tests.servers import accepts, eventually, page, unused_port
from tests.tse.running import code_blocks, found, get, service
from tests.tse_scrapy.importing.importing import write_files
from tests.web import nginx

SCRIPTS = Path(sys.executable).parent


def need(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


@pytest.fixture
def port():
    return unused_port()


@pytest.fixture
def block(tmp_path, port):
    """Sets the server's folder up as the page assumes, and gives the page's blocks by language."""

    def block(language):
        (text,) = code_blocks("deploying.md", language)
        text = text.replace("/srv/search/.venv/bin", str(SCRIPTS)).replace("/srv/search", str(tmp_path))
        return text.replace("8080", str(port))

    write_files(tmp_path, {"tse.toml": block("toml"), "site/index.html": page("How to install it")})
    return block


def test_systemd_finds_no_fault_in_the_unit(block, tmp_path):
    (tmp_path / "tse.service").write_text(block("ini"))
    done = subprocess.run([need("systemd-analyze"), "verify", tmp_path / "tse.service"], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"tse.service" not in done.stderr


def test_the_unit_lets_the_service_write_the_models_cache(block):
    unit = configparser.ConfigParser()
    unit.read_string(block("ini"))
    cache = Path(unit["Service"]["Environment"].removeprefix("HF_HOME="))
    assert cache.is_relative_to(unit["Service"]["ReadWritePaths"])


@pytest.mark.slow
def test_the_units_command_serves_behind_the_nginx_block(block, tmp_path, port):
    unit = configparser.ConfigParser()
    unit.read_string(block("ini"))
    front = unused_port()
    command = shlex.split(unit["Service"]["ExecStart"])
    with (
        nginx(tmp_path, front, block("nginx")),
        service(command, tmp_path / "log", unit["Service"]["WorkingDirectory"]) as up,
    ):
        eventually(lambda: accepts(port))
        assert found(front, "install", prefix="/search") == ["https://example.org/"]
        script = re.search(r'src="https://example.org(.*?)"', block("html"))[1]
        for path in ("/search/", "/search/health", script):
            assert get(f"http://127.0.0.1:{front}{path}")
    assert up.returncode == 0


@pytest.mark.slow
def test_the_ci_jobs_steps_build_check_and_copy_the_index(block, tmp_path):
    need("jq")
    need("rsync")
    steps = re.findall(r"- run: ((?:tse|rsync) .*)", block("yaml"))
    assert len(steps) == 3
    script = "\n".join(steps).replace(f"tse@example.org:{tmp_path}/", f"{tmp_path}/copy-of-")
    assert "example.org" not in script
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}

    def run_job():
        return subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment).returncode

    assert run_job() == 0
    with tse.open_index(tmp_path / "copy-of-all.index") as served:
        write_files(tmp_path, {"site/more.html": page("Install more")})
        assert run_job() == 0
        assert served.search("install").total == 2
