/* What a definition means in one kernel, in terms that can be compared with another's. */
#ifndef QUERY_COMPARE_RESOLUTION_H
#define QUERY_COMPARE_RESOLUTION_H

#include "query/events/event.h"

/* An argument, or an operand of the filter. */
struct meant_value {
	const char *text, *type;
	bool is_local;	    /* it starts from a local variable */
	bool is_everywhere; /* every site has it */
};

struct choice_made {
	const char *among, *taken;
};

struct resolution {
	struct question *question;
	struct definition definition; /* with the point that this kernel has */
	const char *why_not;	      /* NULL if it resolves; else the rest is empty */
	enum error_code code;
	site_vec sites;
	VEC(struct meant_value) values;
	VEC(struct choice_made) choices;
	bool is_raw; /* it reads a register, the stack or an offset, which only a build gives a
			sense */
};

/* Resolves it for the question's back end. Gives false, with the question's error, if it does not
 * parse. */
bool resolution_find(struct question *question, const char *text, struct resolution *resolution);

#endif
