-- What version 3 adds. An older TSE refuses the directory, as it would publish the private pages.

-- Who may read each page by default. Both columns are described in Facts, in tse_common/pages.py.
CREATE TABLE page_access (number INTEGER PRIMARY KEY, private INTEGER NOT NULL, restricted INTEGER NOT NULL);
