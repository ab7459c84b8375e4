"""Runs `tse` in the test's own process, which is far quicker than starting one. A crawl needs its own."""

from click.testing import CliRunner

from tse.cli import main


def tse(*arguments, stdin="", status=0, env=None):
    """Gives click's Result, with `stdout` and `stderr`. An exception that a user would see is raised."""
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, env, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result
