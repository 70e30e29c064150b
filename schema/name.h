/*
 * Everything that is looked up by name, in strcmp() order. A record is a page
 * of names, each written as what it does not share with the one before. Names
 * that sort together tend to be defined together, so each list of references
 * starts with a step from the last list of its kind.
 */
#ifndef SCHEMA_NAME_H
#define SCHEMA_NAME_H

#include "schema/codec.h"

enum name_kind {
	NAMED_CODE,	/* addresses of symbols in code; one for each symbol */
	NAMED_DATA,	/* addresses of other symbols */
	NAMED_BODY,	/* bodies that are, or have inlined, a function of this name */
	NAMED_FUNCTION, /* those functions */
	NAMED_GLOBAL,	/* units that define a variable of this name, and one that declares it */
	NAMED_TYPE,	/* tags, typedefs and base types */
	NAMED_FILE,	/* files whose path ends in this name */
	NAMED_OBJECT,
	NAME_KINDS
};

enum { MAX_NAME = 1023 };

/* Other records give a name by its position, from 1, so only the last page may be shorter. */
enum { NAMES_PER_PAGE = 32 };

struct name {
	const char *text;
	u64_vec refs[NAME_KINDS];
};

/* Writes a page. Start with the draft set and the rest zero. */
struct name_writer {
	struct draft *draft;
	const char *previous;	     /* which must stay valid */
	uint64_t firsts[NAME_KINDS]; /* of each kind's last list */
};

void name_encode(struct name_writer *writer, struct name *name);

/* Walks a page. Start with the record set and the rest zero. */
struct name_reader {
	struct record record;
	char text[MAX_NAME + 1];
	uint32_t kinds; /* a bit for each kind that the name has */
	size_t length;
	uint64_t firsts[NAME_KINDS];
	struct bytes rests[NAME_KINDS]; /* what follows each list's first reference */
	uint32_t counts[NAME_KINDS];
};

/* Steps to the next name. False at the page's end, or on damage; see record_ok(). */
bool name_next(struct name_reader *reader);

/* name_next() for a reader that wants only `text`. The two cannot be mixed on a page. */
bool name_next_text(struct name_reader *reader);

/* Whether a page's first name is not after `text`. It takes the page's COLUMN_TEXT. */
bool name_page_precedes(struct bytes texts, const char *text);

/* The name that name_next() has just stepped to, in `arena`. */
struct name name_decode(const struct name_reader *reader, struct arena *arena);

#endif
