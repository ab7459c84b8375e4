-- The tables of version 1. Those that version 2 adds are in schema_2.sql.

-- Every URL that the crawl has met, fetched or not.
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,            -- What all its spellings share.
    url TEXT NOT NULL,                   -- The spelling that is fetched.
    host TEXT NOT NULL,                  -- name:port
    sitemap INTEGER NOT NULL,
    state TEXT NOT NULL,                 -- See states.py.
    detail TEXT NOT NULL DEFAULT '',
    distance INTEGER NOT NULL,           -- See entry.py.
    parent INTEGER,                      -- The URL before it on its shortest path.
    trusted INTEGER NOT NULL DEFAULT 0,  -- Whether a page at a private address links to it.
    found_at REAL NOT NULL,
    crawled_at REAL
);
CREATE INDEX breadth_first ON urls (host, distance) WHERE state = 'queued';
CREATE INDEX depth_first ON urls (host) WHERE state = 'queued';
CREATE INDEX by_time ON urls (crawled_at) WHERE crawled_at IS NOT NULL;

-- Where a fetched URL leads. One row for a page, not one for a link: a manual has millions.
CREATE TABLE links (
    source INTEGER PRIMARY KEY,
    redirect INTEGER NOT NULL,
    targets BLOB NOT NULL                -- Ids, as 32-bit little-endian numbers.
);

-- One row for each page file.
CREATE TABLE pages (
    number INTEGER PRIMARY KEY,
    id INTEGER NOT NULL UNIQUE,
    depth INTEGER NOT NULL,              -- As line 2 of the file has it.
    size INTEGER NOT NULL,               -- Of the body.
    gone INTEGER NOT NULL DEFAULT 0,
    content_type TEXT NOT NULL DEFAULT '',
    robots TEXT NOT NULL DEFAULT '',
    full_size INTEGER NOT NULL DEFAULT 0,
    etag TEXT NOT NULL DEFAULT '',       -- The validators. They are emptied to have the page sent whole.
    modified TEXT NOT NULL DEFAULT '',
    checked_at REAL NOT NULL DEFAULT 0
);

-- The hosts that URLs were queued for.
CREATE TABLE hosts (
    host TEXT PRIMARY KEY,
    priority INTEGER NOT NULL DEFAULT 0,
    purged INTEGER NOT NULL DEFAULT 0,
    pin TEXT NOT NULL DEFAULT '',
    wait_until REAL NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- What a crawler and those who watch it tell each other, as JSON.
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE VIEW entries AS
SELECT urls.*, coalesce(NOT gone, 0) AS stored, coalesce(redirect, 0) AS redirected,
       coalesce(etag, '') AS etag, coalesce(modified, '') AS modified, number
FROM urls LEFT JOIN pages USING (id) LEFT JOIN links ON source = id;

-- These two are public: programs other than TSE's own may read them.
CREATE VIEW page_facts AS SELECT number, content_type, robots, full_size, checked_at FROM pages;
CREATE VIEW redirects AS
SELECT url AS source, detail AS target FROM urls WHERE state = 'redirect' AND NOT sitemap;
