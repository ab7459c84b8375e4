import pytest

from tse_common.pages import Page
from tse_scrapy.render.shells import is_shell

SCRIPT = "<script src=app.js></script>"


@pytest.mark.parametrize(
    "html",
    [
        f"<title>Docs</title><div id=anything></div>{SCRIPT}",
        "<SCRIPT TYPE=module src=app.js></SCRIPT><my-app></my-app>",
        f"<noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div>{SCRIPT}",
        f"<div class=spinner><svg><text>wait</text></svg>Loading</div>{SCRIPT}",
        f"<div id=app>Wird geladen…</div>{SCRIPT}",
        f"<nav><a href=/>Home</a></nav><div></div><footer>© Example</footer>{SCRIPT}",
        f"<h1>Staff portal</h1><p>We use cookies.</p><div id=app></div>{SCRIPT}",
        f"<h1>Staff portal</h1><div id=out></div>{SCRIPT}",
        f"<div></div><script>const template = '{'<p>text</p>' * 1000}'</script>",
    ],
    ids=range(9),
)
def test_a_page_that_waits_for_its_scripts_is_a_shell(html):
    assert is_shell(Page("http://h/", html.encode()))


@pytest.mark.parametrize(
    "html",
    [
        "<div id=app></div>",
        "<div id=app></div><script type=application/ld+json>{}</script>",
        f"<p>Closed today.</p>{SCRIPT}",
        f"<div id=app><p>Rendered on the server.</p></div>{SCRIPT}",
        f"<a href=a><img src=a.png></a>{SCRIPT}",
        f"<main><p>Opens at noon.</p></main><div id=screen__mode></div>{SCRIPT}",
        f"<frameset><frame src=a></frameset>{SCRIPT}",
        f"<p>{'An article with a widget. ' * 50}</p><div id=app></div>{SCRIPT}",
        f"{'<div>' * 400_000}{SCRIPT}",
    ],
    ids=range(9),
)
def test_a_page_with_content_or_without_scripts_is_not(html):
    assert not is_shell(Page("http://h/", html.encode()))
