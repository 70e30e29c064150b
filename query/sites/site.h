/* A site: one address to probe, and the point of the source that it stands for. */
#ifndef QUERY_SITES_SITE_H
#define QUERY_SITES_SITE_H

#include "query/store/question.h"

/* A watch may take its address at the hit of some site. Its own site stands for all the stores. */
enum watch_role { WATCH_NONE, WATCH_FROM, WATCH_WRITE };

struct site {
	const struct module *module;
	const struct body *body; /* NULL for code that only a symbol describes */
	struct view_address at;
	uint32_t scope;	      /* the function or inline instance; NO_SCOPE if that is not known */
	uint32_t file, line;  /* 0 if not known */
	const char *function; /* what its event is named after */
	bool entry;	      /* of that scope: none of its statements has run */
	bool on_return;
	bool unsure;	  /* its address is also on paths that may not run its line */
	bool unchecked;	  /* it is a line's, and its index is too old to say whether it is unsure */
	uint32_t lead_in; /* if it is unsure: see struct doubt */
	bool wide;	  /* it stands for the returns of many functions, and has no address */
	bool breakpoint;  /* a debug register catches it, and no kprobe */
	enum watch_role watch;
	enum span_role span;

	/* SYSTEM:NAME if it is a tracepoint. Its function is then the tracepoint's iterator. */
	const char *tracepoint;
	bool by_iterator; /* a kprobe on that function catches it; see tracepoints.c */
};

typedef VEC(struct site) site_vec;

/* Whether its hits only prepare those of others, and are not shown. */
static inline bool site_prepares(const struct site *site)
{
	return site->span == SPAN_FROM || site->watch == WATCH_FROM;
}

/* Whether its program is attached to a tracepoint itself, and so gets no registers. */
static inline bool site_is_raw_tracepoint(const struct site *site)
{
	return site->tracepoint && !site->by_iterator;
}

/* The function whose variables a site sees; an empty one if it has none. */
const struct function *site_function(const struct site *site);

/* The unit whose types a site sees, or UINT32_MAX. */
uint32_t site_unit(const struct site *site);

/* Whether the kernel takes the site for a function's entry, as $argN and return probes need. */
bool site_is_call_entry(struct question *question, const struct site *site);

/* SYMBOL+OFFSET, for people. */
const char *site_name(struct question *question, const struct site *site);

/* The site for a bare address, as of its instruction. `body` may be NULL. */
struct site site_in_body(const struct module *module, const struct body *body, uint64_t address);

/* The same, finding the body by the address. */
struct site site_at_address(struct question *question, const struct module *module,
			    uint64_t address);

/* The site for an entry of a scope that is no block. */
struct site site_at_entry(const struct module *module, const struct body *body, uint32_t scope,
			  struct view_address entry);

/* Whether a trace must mark the site's hits as possibly another line's. */
static inline bool site_is_in_doubt(const struct site *site)
{
	return site->unsure || site->unchecked;
}

/* Gives a site the doubts of the statement at its address and view. */
void site_take_doubts(struct site *site);

/*
 * The site of the instruction that leads into an unsure site on just the paths that run its line.
 * False if there is none, or if it takes no probe.
 */
bool site_lead_in(const struct site *site, struct site *lead_in);

/* The last row at or before an address, or NULL. */
const struct row *row_at(const struct body *body, uint64_t address);

/* Whether variables move, as they do in any optimised code. */
bool body_is_optimised(const struct body *body);

/* Where the function has set up its frame. */
uint64_t body_prologue_end(const struct body *body);

/* The nearest offsets at which a row starts and a probe can go, as text. */
const char *site_nearby_offsets(struct question *question, const struct site *site);

#endif
