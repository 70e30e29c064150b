/* The sites of a trace, each with what it is to show and which of its hits. */
#ifndef QUERY_PLAN_SITES_H
#define QUERY_PLAN_SITES_H

#include "query/events/event.h"
#include "query/filter/condition.h"
#include "query/show/slots.h"

/* What a site of a system call needs; see system_calls.h. */
struct traced_system_call {
	const struct term *number;     /* of the call that has reached the tracepoint; or NULL */
	const struct term *is_foreign; /* that call is a 32-bit program's, and has other numbers */
	term_vec texts;		       /* at an entry: the text arguments that its hit reads */
	term_vec arguments;	       /* all the call's arguments, if there are `texts` */
	uint32_t entry;		       /* at both an entry and its late sites: the entry's site */
};

struct traced_site {
	const struct event *event;
	const struct probe *probe;
	struct position position;
	traced_argument_vec arguments;	   /* for each of the event's fields */
	const struct condition *condition; /* NULL for all hits */
	bool dropped; /* the site is not traced after all, and a warning has said so */

	/* Both ends of a span have the key that pairs them, and the values that it carries. */
	const struct term *key;
	term_vec carried;
	const struct term *born; /* at an end whose key is a task: when that task began; or NULL */

	uint32_t start; /* with ATTACH_NOTHING: the site whose spans it reports */

	struct traced_system_call system_call;

	/* Both kinds of site have the stack pointer as their last argument; see lead_ins.h. */
	bool has_lead_in;
	bool follows_call;		/* that lead-in may be a call */
	const struct probe *leads_into; /* for a hidden site: its line's probe */

	/* The engine's plan sets these. */
	bool is_incomplete;    /* a value is lacking, or the filter is not applied exactly */
	struct display values; /* a record of the arguments, whose terms read `slots` */
	struct slot *slots;

	uint64_t address; /* where it was last hit */
};

typedef VEC(struct traced_site) traced_site_vec;

/* A site for each probe, without its filters. */
traced_site_vec traced_sites_of(struct question *question, const event_vec *events);

/* Where to resolve an expression that may use the names of the site's arguments. */
static inline struct filter_scope traced_site_scope(struct question *question,
						    const struct traced_site *site, bool is_for_all)
{
	return (struct filter_scope){ question, &site->probe->site, site->event->role,
				      &site->arguments, is_for_all };
}

/* Whether a test holds for any term of the site's values, filter, key or carried values. */
bool traced_site_has_term(const struct traced_site *site,
			  bool (*test)(const struct term *term, const void *context),
			  const void *context);

/* Gives the site a probe of its own, which is attached in that way. */
void traced_site_attach(struct arena *arena, struct traced_site *site, enum attachment attachment);

/* Applies each event's own filter, and those of --where. */
bool traced_sites_filter(struct question *question, const string_vec *where,
			 traced_site_vec *sites);

/*
 * Makes all the site's hits undecided, when an engine cannot apply its filter. The question's error
 * is the reason. Returns false unless that is ERROR_UNAVAILABLE.
 */
bool traced_site_undecide(struct question *question, struct traced_site *site);

/* The sites that share an address, each group in the order of their views. */
typedef VEC(struct traced_site *) site_group;
typedef VEC(site_group) site_group_vec;

/* Leaves out the dropped sites. A group comes where the user gave its first site. */
site_group_vec traced_sites_by_address(struct arena *arena, traced_site_vec *sites);

/*
 * Gives a site its `values`, through an engine's function that makes its copy of a display.
 * Structs and arrays come last, since they can be cut short to fit.
 */
bool traced_site_record(struct question *question, struct traced_site *site,
			bool (*record)(void *engine, const struct display *display,
				       struct display *copy),
			void *engine);

/* Warns of the sites that lack a value of their filter. Fails if the filter works at none. */
bool traced_sites_check(struct question *question, const traced_site_vec *sites);

#endif
