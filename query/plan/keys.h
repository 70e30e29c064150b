/* What a tally tells hits apart by, and what it measures of them. */
#ifndef QUERY_PLAN_KEYS_H
#define QUERY_PLAN_KEYS_H

#include "query/plan/options.h"
#include "query/plan/sites.h"

enum key_kind {
	KEY_VALUE,
	KEY_TASK_NAME,
	KEY_THREAD,
	KEY_CPU,
	KEY_SITE,
	KEY_CALLER,
	KEY_CALLERS,
	KEY_FROM_CALLER, /* these two are of a span's start */
	KEY_FROM_CALLERS,
};

/* Whether the value of such a key is a list of frames. */
static inline bool key_is_of_places(enum key_kind kind)
{
	return kind >= KEY_SITE;
}

static inline bool key_is_stack(enum key_kind kind)
{
	return kind == KEY_CALLERS || kind == KEY_FROM_CALLERS;
}

struct tally_key {
	enum key_kind kind;
	const struct argument *argument; /* with a name */
};

/* A site's values are those of its keys of KEY_VALUE, and then those of its measures. */
struct tally_keys {
	VEC(struct tally_key) keys;
	const struct argument *measures[MEASURES]; /* NULL for those that are not asked for */
};

/* Replaces each site's arguments by the keys and measures, which may use the arguments' names. */
bool tally_keys_plan(struct question *question, const struct tally_options *options,
		     traced_site_vec *sites, struct tally_keys *keys);

bool tally_keys_have(const struct tally_keys *keys, enum key_kind kind);

bool tally_keys_have_start(const struct tally_keys *keys);

/* Which of a site's values is that of a measure which is asked for. */
uint32_t measure_position(const struct tally_keys *keys, enum measure measure);

#endif
