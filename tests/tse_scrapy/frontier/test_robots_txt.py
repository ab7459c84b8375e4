import pytest

from tse_scrapy.config.protocols import PROTOCOLS
from tse_scrapy.frontier.robots_txt import MAX_ROBOTS_BYTES, RobotsTxt


def allowed(text, scheme="http"):
    """Which of the pages a, b and c may be fetched."""
    rules = RobotsTxt(text.encode(), PROTOCOLS[scheme])
    return "".join(page for page in "abc" if rules.allows(f"{scheme}://h/{page}"))


@pytest.mark.parametrize("name", ["tse", "TSE/1.0", "tse (Tiny Search Engine)", "tse*", "*tse*", "tse # us"])
def test_a_group_with_our_product_token_replaces_the_general_one(name):
    assert allowed(f"User-agent: *\rDisallow: /b\r\rUser-agent: {name}\rDisallow: /a") == "bc"


@pytest.mark.parametrize("name", ["ts", "t", "tse-news", "tsetse", "*bot", "Mozilla/5.0 (not tse)", ""])
def test_a_group_for_another_robot_is_not_ours(name):
    assert allowed(f"User-agent: *\nDisallow: /b\n\nUser-agent: {name}\nDisallow: /a") == "ac"


def test_our_groups_are_merged():
    rules = "User-agent: tse/1\nDisallow: /a\nUser-agent: x\nDisallow: /c\nuseragent: tse/2\nDisallow: /b"
    assert allowed(rules) == "c"


def test_gemini_has_no_allow():
    rules = "User-agent: *\nDisallow: /\nAllow: /a"
    assert (allowed(rules), allowed(rules, "gemini")) == ("a", "")
    assert allowed("User-agent: *\nAllow: /\n\nUser-agent: archiver\nDisallow: /", "gemini") == "abc"


def test_a_rule_that_the_size_limit_cuts_is_dropped():
    start = "User-agent: *\nDisallow: /a\n#"
    cut = "\nDisallow: /"
    assert allowed(start + "." * (MAX_ROBOTS_BYTES - len(start + cut)) + cut + "private") == "bc"
