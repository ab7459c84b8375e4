"""Small sites that have something for each rule of the engine."""

import random

from tests.corpus import SITE
from tests.media import mp3
from tse_common.index.recipe import Curation


def page(title, body, language="en", head=""):
    start = f"<html lang={language}><head><meta charset=utf-8><title>{title}</title>{head}</head>"
    return f"{start}<body><main>{body}</main></body></html>"


def dated(day, tags=""):
    return f'<meta property="article:published_time" content="{day}"><meta name=keywords content="{tags}">'


def made_up(pages, seed=1):
    """Pages of made-up words, of which a few are common, as in any text."""
    chance = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bdgklmnprstv" for vowel in "aiou"]
    vocabulary = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(20 * pages)]
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]

    def words(count):
        return " ".join(chance.choices(vocabulary, weights, k=count))

    def sections():
        return "".join(f"<h2 id=s{n}>{words(2)}</h2><p>{words(120)}." for n in range(chance.randint(1, 5)))

    return {f"page{number}.html": page(words(3), sections()) for number in range(pages)}


_NESTS = {bird: f"The {bird} builds its nest in the reeds by the weir." for bird in ("coot", "grebe")}
_TEASERS = "".join(f"<h2><a href=/{bird}>About the {bird}</a></h2><p>{text}" for bird, text in _NESTS.items())

CLUB = {
    "": page(
        "Boat club", "<p>Welcome aboard. See <a href=/mooring>mooring permits</a> and <a href=/api>API</a>."
    ),
    "mooring": page(
        "2.1. Mooring | Boat club",
        "<h1>Mooring</h1><p>Every boat in the harbour needs a berth, and the harbour master gives one out."
        "<h2 id=fees>Fees</h2><p>Renew your permit each spring. The pay slip shows what is due."
        "<h3 id=late>Late payment</h3><p>A late permit costs more, and the on-call officer may move the boat."
        "<h3 id='früh'>Early payment</h3><h4 id=march>In March</h4><p>Those who pay early save a tenth."
        f"<h2 id=storms>Storms</h2><p>{'The wind rises over the water. ' * 30}Double the lines at high tide."
        "<p data-nosnippet>The gate code is swordfish.",
    ),
    "tides": page(
        "Tide tables", "<p>The tide is high at noon. A red fox sleeps, and a fox jumps. Running water."
    ),
    "fox": page(
        "Wildlife", "<p>A red fox jumps over the maintenance shed 🦊 by the café, in a “quiet” year."
    ),
    "api": page(
        "Reference",
        "<h2 id=read>ReadTimeoutError</h2><p>Raised by <code>net.Client.fetchPage</code> after max_wait_time."
        "<h2 id=rm>Removing files</h2><pre>rm -rf cache --force\nstd::vector&lt;int&gt; a -&gt; b</pre>"
        "<p>Written in C++ and C#, for Wi-Fi part BCM2711 and version 3.11. Take a backup first.",
    ),
    "leave": page(
        "Vacation", "<p>Ask for paid time off a week ahead. Explicitly name the parties you visit."
    ),
    "en/v1/backup": page("Backup", "Take a snapshot on tape."),
    "en/v2/backup": page("Backup", "Take a snapshot on disk."),
    "de/v2/backup": page("Sicherung", "Einen snapshot erstellen. Die Häuser stehen am Segelhafen.", "de-DE"),
    "de/v2/keys": page("Schlüssel", "Wie man die Schlüssel wechselt, steht im Hafen beim Segel.", "de-DE"),
    "en/v2/keys": page("Keys", "Rotate the secrets."),
    "en/v1/vpn": page("VPN", "Install the tunnel."),
    "en/v2/vpn": page("VPN", "Install the tunnel."),
    "en/v1/fax": page("Fax", "Plug in the modem."),
    "spring": page(
        "Spring", "regatta regatta <p data-tse-filter='boat:Big Yacht'>", head=dated("2021-05-01")
    ),
    "summer": page(
        "Summer", "The regatta is on. <b data-tse-filter=boat>dinghy</b>", head=dated("2024-06-02")
    ),
    "http://wiki.docs.test:81/Caf%C3%A9/menu": page("Menu", "regatta lunch"),
    "app/#/guide": page("Guide", "<h2 id=knots>Knots</h2><p>Tie a bowline round the bollard."),
    "tag/reeds": page("Reeds", _TEASERS),
    **{
        bird: page(f"About the {bird}", f"<p>{text}<p>{f'We watched the {bird} for hours. ' * 30}")
        for bird, text in _NESTS.items()
    },
    "empty": page("Nothing but a title", ""),
    "song.mp3": mp3(),
    "members": page(
        "Minutes", "<p>The treasurer embezzled the regatta fund, <a href=/fox>laundering</a> it."
    ),
}
CLUB_OPTIONS = {
    "curation": Curation(
        synonyms=[["pto", "paid time off"], ["vessel", "boat"]],
        pins={"costs": [f"{SITE}mooring#fees", f"{SITE}tides"], "scandal": [f"{SITE}members"]},
        boosts={"/spring": 3},
    ),
    "readers": {"/members": ("board",)},
}

SCRIPTS = {
    "zh": page("港口", "<p>东京大学的图书馆在港口旁边。我们怎样申请许可证？𠮷野家也在。", "zh"),
    "zh2": page("学校", "<p>北京大学很大，东京很远。", "zh"),
    "ja": page("案内", "<p>ボートの予約はどうすればいいですか。ﾃｽﾄ用のＡＰＩです。", "ja"),
    "ko": page("안내", "<p>학교에서 API를 사용합니다. 도서관은 항구 옆에 있습니다.", "ko"),
    "th": page("ท่าเรือ", "<p>ห้องสมุดอยู่ข้างท่าเรือ เปิดทุกวัน", "th"),
    "ar": page("الميناء", "<p>تقع المكتبة بجانب الميناء، والسفن كثيرة ٢٠٢٤.", "ar"),
    "he": page("נמל", "<p>הספרייה נמצאת ליד הנמל הגדול", "he"),
    "hi": page("बंदरगाह", "<p>पुस्तकालय बंदरगाह के पास है। लड़कियाँ पढ़ती हैं।", "hi"),
    "ru": page("Гавань", "<p>Библиотека стоит рядом с гаванью. Ёлки растут.", "ru"),
    "el": page("Λιμάνι", "<p>Ο δρόμος πάει στο λιμάνι.", "el"),
    "fr": page("École", "<p>L'école est près du port. Le cœur de la ville.", "fr"),
    "vi": page("Bàn", "<p>Cái bàn ở đây.", "vi"),
    "vi2": page("Bán", "<p>Chúng tôi bán cá.", "vi"),
}
TURKISH = {
    "ev": page("Evler", "<p>Limandaki evlerin kapıları açık. İstanbul'da kütüphane var.", "tr"),
    "gemi": page("Gemi", "<p>Gemilerimizden biri limana geldi.", "tr"),
}
GERMAN = {
    "a": page("Antrag", "<p>Den Urlaubsantrag gibt es im Büro. Die Häuser sind alt.", "de"),
    "b": page("Kosten", "<p>Die Reise und ihre Kosten trägt der Verein. Die Liegeplatzgebühr steigt.", "de"),
}
