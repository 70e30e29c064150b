/* Where a line of one kernel's function is in another's. */
#ifndef QUERY_COMPARE_COUNTERPART_H
#define QUERY_COMPARE_COUNTERPART_H

#include "query/sites/line_facts.h"

/* A function in one kernel. */
struct version_of_function {
	struct question *question;
	struct line_scope scope;
	line_fact_vec facts;
};

enum line_fate { LINE_KEPT, LINE_ALTERED, LINE_GONE, LINE_UNKNOWN };

struct counterpart {
	enum line_fate fate;
	uint32_t line;	    /* if it is kept or altered */
	const char *detail; /* unless it is kept, a clause that says more */
};

/* Gives false if either index has no text of its function. */
bool counterpart_by_text(const struct version_of_function *old,
			 const struct version_of_function *new, uint32_t line,
			 struct counterpart *found);

struct counterpart counterpart_by_facts(const struct version_of_function *old,
					const struct version_of_function *new, uint32_t line);

/* The code of a line without its blanks and comments, or NULL if the index has no text. */
const char *line_code(struct question *question, const struct site *site);

#endif
