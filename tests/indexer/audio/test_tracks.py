import pytest

from indexer.audio.tracks import find_tracks, merge_tracks
from tests import media
from tse_common.kinds.audio import Track
from tse_common.pages import Page
from tse_common.urls import identity

SONG = "http://h/Low_Tide%20(live).mp3"


def catalogue(pages, link_texts=()):
    found = (
        find_tracks(Page(url, body, number=number), [])[0] for number, (url, body) in enumerate(pages, 1)
    )
    texts = {identity(url): text for url, text in link_texts}
    return merge_tracks([mention for mentions in found for mention in mentions], texts)


def test_one_url_is_one_track_and_each_field_comes_from_the_best_source():
    described = b"""<script type="application/ld+json">
    {"@type": "MusicRecording", "name": "Wrong", "inAlbum": "Salt",
    "audio": "/Low_Tide%20(live).mp3"}</script>"""
    pages = [
        ("http://h/a", described),
        ("http://h/b", f'<audio src="{SONG}#t=10" title="Also wrong">'.encode()),
        (SONG, media.mp3(("Low Tide", "Ada"))),
    ]
    assert catalogue(pages) == [(3, Track(SONG, "Low Tide", "Ada", "Salt", 1))]


@pytest.mark.parametrize(
    ("link_text", "title"),
    [("Our encore", "Our encore"), ("", "Low Tide (live)"), ("▶ Download (MP3)", "Low Tide (live)")],
)
def test_an_untagged_file_is_named_by_its_link_or_its_file(link_text, title):
    assert catalogue([(SONG, media.untagged_mp3())], [(SONG, link_text)]) == [(1, Track(SONG, title))]


def test_tracks_are_numbered_by_their_tags_or_else_as_a_page_lists_them():
    listing = b"<audio src=z.mp3></audio><audio src=y.mp3></audio>"
    pages = [("http://h/", listing), (SONG, media.mp3(("Low Tide", "Ada", "Salt", "7/9", "2")))]
    assert {track.title: track.number for _, track in catalogue(pages)} == {"z": 1, "y": 2, "Low Tide": 2007}


def test_a_stored_file_on_disk_is_a_track_but_one_that_a_page_names_is_not():
    pages = [("file://drive/a.mp3", media.mp3()), ("http://h/", b"<audio src=file:///b.mp3>")]
    assert [track.url for _, track in catalogue(pages)] == ["file://drive/a.mp3"]


def test_a_file_that_has_gone_is_no_track():
    assert catalogue([(SONG, b"")]) == []
