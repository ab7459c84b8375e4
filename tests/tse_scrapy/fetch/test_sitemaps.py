import gzip

import pytest

from tse_scrapy.fetch.compression import CompressionError
from tse_scrapy.fetch.sitemaps import read_sitemap
from tse_scrapy.items import Sitemap

FORMS = {
    "xml": """<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="i" xmlns:x="x">
        <!-- pages --><url><loc> http://h/a </loc><i:image><i:loc>http://h/a.png</i:loc></i:image>
        <x:link rel="alternate" hreflang="de" href="http://h/b"/></url><url><loc/></url></urlset>""",
    "rss": """<rss><channel><link>http://h/</link><image><url>http://h/a.png</url></image>
        <item><link>http://h/a?utm_source=rss</link></item><item><link><![CDATA[/b]]></link></item>
        </channel></rss>""",
    "rdf": """<r:RDF xmlns:r="r" xmlns="http://purl.org/rss/1.0/">
        <item><link>http://h/a</link></item><item><link>http://h/b</link></item></r:RDF>""",
    "atom": """<feed xmlns="http://www.w3.org/2005/Atom"><link rel="self" href="/feed"/>
        <entry><link rel="edit" href="/edit"/><link href="/a"/></entry>
        <entry><link rel="alternate" href="/b"/><link rel="enclosure" href="/b.mp3"/></entry></feed>""",
    "text": "\ufeffhttp://h/a\r\n\r\nhttp://h/b",
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_its_pages(form, pack):
    assert read_sitemap("http://h/map", pack(FORMS[form].encode())) == Sitemap(["http://h/a", "http://h/b"])


def test_an_index_gives_its_sitemaps():
    index = b"<sitemapindex><sitemap><loc>http://h/1.xml</loc></sitemap></sitemapindex>"
    assert read_sitemap("http://h/map", index) == Sitemap(["http://h/1.xml"], is_index=True)


def test_a_gzip_file_that_is_cut_short_is_refused():
    with pytest.raises(CompressionError):
        read_sitemap("http://h/map", gzip.compress(FORMS["xml"].encode())[:-20])
