/* A site: one address to probe, and the point of the source that it stands for. */
#ifndef QUERY_SITES_SITE_H
#define QUERY_SITES_SITE_H

#include "query/store/question.h"

/* How the kernel catches the hits of a site. */
enum attachment {
	ATTACH_KPROBE,
	ATTACH_TRACEPOINT, /* its program gets the tracepoint's arguments, and no registers */
	ATTACH_EVENT,	   /* its program gets the record of the tracepoint's event, and no more */
	ATTACH_ITERATOR,   /* a kprobe on the function that calls a tracepoint's handlers */
	ATTACH_BREAKPOINT, /* debug registers on its instructions */
	ATTACH_WATCHPOINT, /* debug registers on an object; the site stands for all stores to it */
	ATTACH_MANY_RETURNS, /* one link on the returns of many functions */
	ATTACH_LINK,	     /* a link that many entries share, or many returns */
	ATTACH_NOTHING,	     /* probedex runs its program, for each span that has not ended */
};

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
	enum attachment attachment;
	const char *tracepoint;	      /* SYSTEM:NAME if the function is its iterator; or NULL */
	const struct site_call *call; /* NULL unless its point is CALLER/CALLEE */
	const struct site_system_call *system_call; /* NULL unless its point is syscalls:NAME */
};

enum system_call_phase {
	SYSTEM_CALL_LATE, /* the entry, if its text could not be read then; see plan/system_calls.h
			   */
	SYSTEM_CALL_ENTRY,
	SYSTEM_CALL_EXIT,
};

/* The site is that of a tracepoint of raw_syscalls, and stands for one call there. */
struct site_system_call {
	const char *name;
	uint32_t number;
	enum system_call_phase phase;
	struct site body; /* the entry of the function that has its parameters */
};

static inline bool site_has_registers(const struct site *site)
{
	return site->attachment != ATTACH_TRACEPOINT && site->attachment != ATTACH_EVENT &&
	       site->attachment != ATTACH_NOTHING;
}

/* The call that a site is at, or just after. */
struct site_call {
	const char *callee;
	struct site entry; /* the callee's; its module is NULL if no index has it */
	bool inlined, tail;
	bool is_late; /* the site is within the inlined copy, for paths that pass no entry of it */
	bool has_returned;
};

static inline bool site_is_after_call(const struct site *site)
{
	return site->call && site->call->has_returned;
}

typedef VEC(struct site) site_vec;

static inline bool site_uses_debug_registers(const struct site *site)
{
	return site->attachment == ATTACH_BREAKPOINT || site->attachment == ATTACH_WATCHPOINT;
}

/* On x86-64, the kernel counts the handler of a trap as an NMI. */
static inline bool site_may_trap(const struct site *site)
{
	return site_uses_debug_registers(site) || site->attachment == ATTACH_KPROBE ||
	       site->attachment == ATTACH_ITERATOR;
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
struct site site_of_instruction(const struct module *module, const struct body *body,
				uint64_t address);

/* The same, but the body's first address stands for its entry. */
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

/* Whether the index has that hazard for an address. */
bool address_has_hazard(const struct module *module, uint64_t address, enum hazard_kind kind);

/* The same for an address in a site's body. It is true too if that code was not checked. */
bool site_may_have_hazard(const struct site *site, uint64_t address, enum hazard_kind kind);

/* Whether the site's function has its own name, but other parameters or no result. */
bool site_has_own_convention(const struct site *site);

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
