/* Putting the hits of a step plan together into calls. */
#ifndef QUERY_EXPLAIN_STEPS_H
#define QUERY_EXPLAIN_STEPS_H

#include "query/explain/step_plan.h"
#include "query/trace/hit.h"

enum { MOST_STEPS = 100000 }; /* of one call */

/* With more calls under way, the oldest is given up. Its end may have been lost. */
enum { MOST_OPEN_CALLS = 4096 };

/* A line that was run, or a call that was made from the line before. */
struct step {
	uint32_t line;
	bool unsure;			 /* its hit may have been another line's */
	datum_vec changed;		 /* the variables that were different at the next line */
	datum_vec values;		 /* as the line began, if the stepper keeps them */
	const struct operands *operands; /* or NULL; what these are: */
	datum_vec operand_values;
	struct stepped_call *call; /* or NULL */
};

enum call_end {
	CALL_UNDER_WAY,
	CALL_RETURNED,
	CALL_LEFT, /* it has no return of its own to see */
	CALL_TASK_ENDED,
	CALL_GIVEN_UP,
};

struct stepped_call {
	const struct stepped *function;
	const struct traced_site *entry;
	uint64_t time, duration;
	uint32_t pid;
	struct bytes task;
	datum_vec parameters;
	VEC(struct step) steps;
	uint64_t uncounted; /* steps after MOST_STEPS */
	enum call_end end;
	struct datum result; /* absent if there is none */
	datum_vec known;     /* the latest value of each variable */
	bool unsure;	     /* the hit of its entry may have been another line's */
	bool kept;	     /* by --where */

	/* The stepper's own: */
	struct stepped_call *parent;
	bool chosen;
	uint64_t stack, touched;
	uint32_t last_line; /* 1 + the step that has its latest line */
	struct arena arena[1];
};

/*
 * Set the first four members. `done` gets each call to print, with the calls within it. If that
 * returns true, it has kept a call that has no parent, and frees it with stepped_call_free().
 */
struct stepper {
	const struct step_plan *plan;
	bool keeps_values;
	bool (*done)(void *context, struct stepped_call *call);
	void *context;

	VEC(struct stepped_call *) open;
	uint64_t hits;
	struct arena arena[1];
};

void stepper_init(struct stepper *stepper);
void stepper_add(struct stepper *stepper, const struct hit *hit);

/* Gives the calls that are still under way to `done`. */
void stepper_flush(struct stepper *stepper);
void stepper_free(struct stepper *stepper);

void stepped_call_free(struct stepped_call *call);

/* Copies a hit's values, but for the first, which is its stack pointer. */
datum_vec step_values(struct arena *arena, const struct hit *hit, bool absent_too);

/* Gives a variable's latest value, or NULL. */
struct datum *call_variable(const struct stepped_call *call, const char *name);

/* Gives the lines that take no probe, of those next to a line that the call ran. */
u64_vec call_gaps(const struct stepped_call *call, struct arena *arena);

static inline bool call_is_inlined(const struct stepped_call *call)
{
	return call->entry->probe->site.scope != 0;
}

#endif
