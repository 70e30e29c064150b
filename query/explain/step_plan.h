/* The events that follow some functions' calls from line to line. */
#ifndef QUERY_EXPLAIN_STEP_PLAN_H
#define QUERY_EXPLAIN_STEP_PLAN_H

#include "query/events/define.h"
#include "query/sites/lines.h"

struct stepped {
	const char *name, *path;
	uint32_t base;		   /* its first line */
	uint64_t within;	   /* the entry of the one body whose copies count; or 0 for all */
	struct source_text source; /* without lines if there is none */
	u64_vec lines;		   /* that are probed */
	u64_vec unprobed;	   /* that have code, of which some or all takes no probe */
	bool filtered;		   /* only the calls with a STEP_CHOSEN count */
};

enum step_role {
	STEP_ENTRY,
	STEP_CHOSEN, /* follows the entry of a call that passes its function's `if` */
	STEP_LINE,
	STEP_OPERANDS, /* follows a line, with more values */
	STEP_KEPT,     /* precedes a return that passes --where */
	STEP_RETURN,
	STEP_LEFT, /* the return of a function that it was inlined into */
	STEP_TASK_END,
};

struct step_event {
	enum step_role role;
	const struct stepped *function;
	const struct operands *operands; /* with STEP_OPERANDS: what its values are */
};

/* Start with all zeros. */
struct step_plan {
	const struct expression *where; /* or NULL */
	event_vec events;
	VEC(struct step_event) roles; /* for each of them */
	bool can_keep;		      /* some event has STEP_KEPT */
};

/* Sets `where` to what passes all these filters. */
bool step_plan_set_where(struct question *question, struct step_plan *plan,
			 const string_vec *filters);

/* Adds FUNC or FILE, with any lines as -L takes them, and any `if`. */
bool step_plan_add(struct question *question, struct step_plan *plan, const char *text);

/* Adds the last function that a task runs, if the indexes have it and it takes a probe. */
bool step_plan_add_task_end(struct question *question, struct step_plan *plan);

/* Adds the copies of one function that a body has, or the body's own function with scope 0. */
bool step_plan_add_copies(struct question *question, struct step_plan *plan,
			  const struct module *module, const struct body *body, uint32_t scope,
			  bool with_lines);

/* Each hit has the stack pointer, and then the arguments. Those and the filter may be NULL. */
bool step_plan_add_event(struct question *question, struct step_plan *plan, struct step_event role,
			 const probe_vec *probes, const char *argument,
			 const struct expression *filter);

/* Finds the lines of a site's function, within that site's body alone. */
bool scope_of_copy(struct question *question, const struct site *entry, struct line_scope *scope);

#endif
