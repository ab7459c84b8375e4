import os
import subprocess
import sys

import pytest

from tests.servers import Website, linking, page
from tests.tse_scrapy.crawling import PROJECT, depths


def python(*words, cwd):
    environment = os.environ | {"PYTHONPATH": str(PROJECT)}
    return subprocess.run([sys.executable, *words], cwd=cwd, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_tse_crawl_works_from_any_folder_with_a_switch_before_the_url(tmp_path):
    with Website({"/": linking("/a", "/b"), "*": page()}) as site:
        done = python(
            "-m", "tse", "crawl", "--max-pages", "2", "--sitemap", "0", "--trace", site.host, cwd=tmp_path
        )
    assert done.returncode == 0 and " 1   IgnLimit: " in done.stdout
    assert depths(tmp_path / f"data/127.0.0.1_{site.port}") == {"/": 0, "/a": 1}


def test_the_commands_and_the_queue_load_without_scrapy(tmp_path):
    done = python(
        "-c",
        "import sys, tse_scrapy.cli, tse_scrapy.report.cli; print('scrapy' in sys.modules)",
        cwd=tmp_path,
    )
    assert done.stdout == "False\n"
