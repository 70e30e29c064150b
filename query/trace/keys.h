/* What a tally tells hits apart by, and what it measures of them. */
#ifndef QUERY_TRACE_KEYS_H
#define QUERY_TRACE_KEYS_H

#include "query/trace/sites.h"

enum { DEFAULT_MAX_KEYS = 10000 };

struct tally_options {
	bool wanted;
	string_vec by;		     /* each a list with commas */
	const char *sum, *histogram; /* or NULL */
	uint64_t max_keys;
	bool of_records;    /* every hit is to be recorded, and none counted in the kernel */
	bool without_lines; /* callers are told apart by their functions alone */
};

enum key_kind { KEY_VALUE, KEY_TASK_NAME, KEY_THREAD, KEY_CPU, KEY_SITE, KEY_CALLER, KEY_CALLERS };

struct tally_key {
	enum key_kind kind;
	const struct argument *argument; /* with a name */
};

/* A site's values are those of its keys of KEY_VALUE, then the sum's, then the histogram's. */
struct tally_keys {
	VEC(struct tally_key) keys;
	const struct argument *sum, *histogram; /* or NULL */
};

/* Puts them in place of each site's arguments, whose names they may use. */
bool tally_keys_plan(struct question *question, const struct tally_options *options,
		     traced_site_vec *sites, struct tally_keys *keys);

bool tally_keys_have(const struct tally_keys *keys, enum key_kind kind);

#endif
