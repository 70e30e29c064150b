-- A probedex index. docs/format.md specifies every byte.

CREATE TABLE blocks (
	-- Every fact about the build, as runs of records.
	id   INTEGER PRIMARY KEY, -- the key of the first record: stream<<56 | object<<40 | number
	data BLOB NOT NULL        -- a checksum, then a zstd frame
);

CREATE TABLE names (
	-- Where in the sorted stream of names to start looking.
	first TEXT PRIMARY KEY,
	page  INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE objects (
	-- vmlinux and the modules, for people and scripts.
	id       INTEGER PRIMARY KEY,
	name     TEXT NOT NULL,
	build_id TEXT NOT NULL
);

CREATE TABLE meta (
	-- release, architecture, indexer, recipe, digest.
	key   TEXT PRIMARY KEY,
	value TEXT NOT NULL
) WITHOUT ROWID;
