import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import media
from tse_common.kinds import audio, kind_of
from tse_common.pages import Page

HEAD = kind_of("http://h/a.mp3", "").head_bytes
LARGE = 3_000_000
FORMATS = [media.mp3, media.old_mp3, media.flac, media.ogg, media.m4a]


def tags_of(body):
    return audio.tags_of(Page("http://h/a", body))[:3]


def abridge(file, ranges=True, size_known=True):
    """The stored body, and how many more requests it took."""
    requests = []

    async def fetch(start, stop):
        requests.append(start)
        if not ranges and stop > audio.MAX_READ_THROUGH:
            return None
        return (start, file[start:stop]) if ranges else (0, file[:stop])

    return asyncio.run(audio.abridge(file[:HEAD], len(file) if size_known else 0, fetch)), len(requests)


@pytest.mark.parametrize("build", FORMATS)
def test_a_whole_file_gives_its_tags(build):
    assert tags_of(build()) == media.TAGS


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize(("build", "requests"), list(zip(FORMATS, [0, 1, 0, 0, 1], strict=True)))
def test_a_large_file_is_stored_as_its_head_with_its_tags(build, requests, ranges):
    file = build(size=LARGE)
    stored, made = abridge(file, ranges)
    assert (tags_of(stored), made) == (media.TAGS, requests)
    assert stored.startswith(file[:HEAD]) and len(stored) < HEAD + 200


@pytest.mark.parametrize("size_known", [True, False])
@pytest.mark.parametrize("build", [media.mp3, media.flac, media.ogg])
def test_tags_are_found_behind_large_cover_art(build, size_known):
    assert tags_of(abridge(build(cover=LARGE), size_known=size_known)[0]) == media.TAGS


def test_a_missing_album_is_not_sought_at_the_end_of_a_tagged_mp3():
    stored, requests = abridge(media.mp3(("Title", "Artist"), size=LARGE))
    assert (tags_of(stored), requests) == (("Title", "Artist", ""), 0)


def test_the_end_of_a_stream_is_not_waited_for():
    assert abridge(media.untagged_mp3(LARGE), size_known=False)[1] == 0


def test_tags_out_of_reach_are_empty():
    assert tags_of(abridge(media.m4a(size=audio.MAX_READ_THROUGH), ranges=False)[0]) == ("", "", "")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(FORMATS), st.integers(0, 200), st.binary(max_size=8))
def test_a_damaged_file_never_raises(build, position, noise):
    file = build(size=HEAD)
    file = file[:position] + noise + file[position + len(noise) :]
    assert len(tags_of(file)) == len(tags_of(abridge(file)[0])) == 3
