/*
 * What the indexer and an export agree on, so that indexing an export gives the first index's
 * answers. An export has no columns, so it states what the indexer worked out from those.
 */
#ifndef SCHEMA_EXPORT_H
#define SCHEMA_EXPORT_H

/* A file is an export if it has this section. It is a note with probedex's version. */
#define EXPORT_NOTE_SECTION ".note.probedex"

/* The name of the base types that only locations refer to, which is GCC's for them too. */
#define VALUE_TYPE_NAME "__unknown__"

/* The `isa` register of a line program, which no debugger reads, has these for each row. */
enum row_verdict {
	VERDICT_CONTINUES = 1, /* ROW_CONTINUES */
	VERDICT_DOUBTED = 2,
	VERDICT_LEAD_IN_SHIFT = 2, /* the length of the doubt's lead-in is in the bits from here */
};

#endif
