/*
 * A fetch argument: one value of a line of kprobe_events, such as +8(+16(%di)):s32. It has
 * a source, here MEMORY 8 from MEMORY 16 from REGISTER di, and a format.
 */
#ifndef QUERY_KPROBE_FETCH_H
#define QUERY_KPROBE_FETCH_H

#include "query/syntax/format.h"
#include "schema/arch.h"

enum source_kind {
	SOURCE_REGISTER, /* %name */
	SOURCE_SPECIAL,	 /* $name */
	SOURCE_NUMBER,	 /* \number */
	SOURCE_TEXT,	 /* \"name" */
	SOURCE_SYMBOL,	 /* @name+number: the memory there */
	SOURCE_MEMORY,	 /* +number(from) */
	SOURCE_THIS_CPU, /* this_cpu_ptr(from), where a symbol stands for its address */
};

/* Sources are immutable. */
struct fetch_source {
	enum source_kind kind;
	enum format_kind notation; /* of a number: signed, unsigned or hexadecimal */
	bool user;		   /* the memory is a user program's */
	const char *name;
	int64_t number;
	const struct fetch_source *from;
	const char *spelling; /* all of it as the user typed it, to be printed so; or NULL */
};

struct fetch {
	const struct fetch_source *source;
	struct format format; /* FORMAT_NONE leaves it to the kernel */
};

const struct fetch_source *source_new(struct arena *arena, struct fetch_source source);

/* Whether a source is text in itself, as $comm is. */
bool source_is_text(const struct fetch_source *source);

/* Whether a source reads through a pointer that may be bad. `arch` may be NULL. */
bool source_may_fault(const struct arch *arch, const struct fetch_source *source);

bool sources_equal(const struct fetch_source *a, const struct fetch_source *b);
bool fetches_equal(struct fetch a, struct fetch b);

/* Whether the kernel puts text for this fetch after the fixed part of a record. */
static inline bool fetch_is_text(struct fetch fetch)
{
	return format_is_string(fetch.format) || fetch.format.kind == FORMAT_SYMSTR ||
	       source_is_text(fetch.source);
}

/* A fetch's bytes in that fixed part, where each text has four that say where it is. */
uint32_t fetch_size(struct fetch fetch, uint32_t word);

/* Whether a fetch is within the kernel's limits on one argument. */
bool fetch_fits(struct fetch fetch);

/* The characters of SOURCE:FORMAT. */
size_t fetch_length(struct fetch fetch);

/* The fetch of a constant. */
struct fetch fetch_of_number(struct arena *arena, uint64_t number, struct format format);

/* A fetch of that format for a site that has no value to give. */
struct fetch fetch_filler(struct format format);

const char *source_text(struct arena *arena, const struct fetch_source *source);

struct named_fetch {
	const char *name; /* NULL leaves it to the kernel */
	struct fetch fetch;
};

/* One line of kprobe_events. */
struct kprobe_line {
	const char *group, *event;
	const char *place; /* [MODULE:]SYMBOL+OFFSET */
	bool on_return;
	uint32_t max_active; /* 0 leaves it to the kernel */
	VEC(struct named_fetch) fields;
};

/* Without a newline. */
const char *kprobe_line_text(struct arena *arena, const struct kprobe_line *line);

#endif
