"""Small PDF and audio files, built from their formats' descriptions."""

import struct

TAGS = ("Über Wasser", "Ada & the Tides", "Harbour Songs")


def pdf(*pages, title="", date="", locked=False, info="", annotations=()):
    """Each page is its lines of text, joined by newlines."""
    notes = " ".join(f"{4 + at} 0 R" for at in range(len(annotations)))
    objects = [f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{notes}]>>>>", ""]
    objects.append(f"<</Title({title})/CreationDate({date}){info}>>")
    objects += [f"<</Type/Annot/Rect[50 600 300 620]{each}>>" for each in annotations]
    fonts = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Times-Roman>>>>>>"
    kids = []
    for text in pages:
        drawing = "BT /F 10 Tf 12 TL 50 700 Td " + "".join(f"({line})' " for line in text.splitlines()) + "ET"
        objects.append(f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream")
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{fonts}/Contents {len(objects)} 0 R"
            f"/Annots[{notes}]>>"
        )
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<</Type/Pages/Count {len(kids)}/Kids[{' '.join(kids)}]>>"
    lock = (
        f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]" if locked else ""
    )
    # There is no table of offsets: readers rebuild one.
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.7\n{body}trailer\n<</Root 1 0 R/Info 3 0 R{lock}>>\n%%EOF\n".encode()


def untagged_mp3(size=1000):
    return b"\xff\xfb\x90\x64".ljust(size, b"\x55")


def mp3(tags=TAGS, size=1000, cover=0):
    """With ID3v2 tags, after `cover` bytes of art."""
    frames = [(b"APIC", bytes(cover))]
    names = (b"TIT2", b"TPE1", b"TALB", b"TRCK", b"TPOS")
    frames += zip(names, (b"\x01" + tag.encode("utf-16") for tag in tags), strict=False)
    block = b"".join(struct.pack(">4sIH", name, len(data), 0) + data for name, data in frames)
    length = bytes(len(block) >> shift & 0x7F for shift in (21, 14, 7, 0))
    return b"ID3\x03\x00\x00" + length + block + untagged_mp3(size)


def old_mp3(tags=TAGS, size=1000):
    """With an ID3v1 tag, at the end."""
    return untagged_mp3(size) + struct.pack(
        "3s30s30s30s35x", b"TAG", *(tag.encode("latin-1") for tag in tags)
    )


def flac(tags=TAGS, size=1000, cover=0):
    comments = _vorbis_comments(tags)
    blocks = ((0, bytes(34)), (1, bytes(cover)), (0x84, comments))
    return (
        b"fLaC"
        + b"".join(bytes([code]) + len(data).to_bytes(3) + data for code, data in blocks)
        + bytes(size)
    )


def ogg(tags=TAGS, size=1000, cover=0):
    comments = b"\x03vorbis" + _vorbis_comments(tags, "METADATA_BLOCK_PICTURE=" + "A" * cover)
    return b"".join(map(_ogg_pages, (b"\x01vorbis" + bytes(23), comments, bytes(size))))


def m4a(tags=TAGS, size=1000):
    """With the tags after the sound, where encoders put them by default."""
    names = (b"\xa9nam", b"\xa9ART", b"\xa9alb")
    items = (
        _box(name, _box(b"data", struct.pack(">II", 1, 0) + tag.encode()))
        for name, tag in zip(names, tags, strict=True)
    )
    metadata = _box(b"udta", _box(b"meta", bytes(4) + _box(b"ilst", b"".join(items))))
    return _box(b"ftyp", b"M4A \0\0\0\0") + _box(b"mdat", bytes(size)) + _box(b"moov", metadata)


def _box(name, data):
    return struct.pack(">I4s", len(data) + 8, name) + data


def _vorbis_comments(tags, *first):
    comments = [*first, *map("=".join, zip(("TITLE", "ARTIST", "ALBUM"), tags, strict=True))]
    encoded = (comment.encode() for comment in comments)
    return struct.pack("<II", 0, len(comments)) + b"".join(struct.pack("<I", len(c)) + c for c in encoded)


def _ogg_pages(packet):
    segments = [packet[start : start + 255] for start in range(0, len(packet) + 1, 255)]
    pages = (segments[start : start + 255] for start in range(0, len(segments), 255))
    return b"".join(
        b"OggS" + bytes(22) + bytes([len(page), *map(len, page)]) + b"".join(page) for page in pages
    )
