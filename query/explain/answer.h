/* All that --why has found, ready to be printed. */
#ifndef QUERY_EXPLAIN_ANSWER_H
#define QUERY_EXPLAIN_ANSWER_H

#include "query/explain/choice.h"
#include "query/explain/suspects.h"

/* The place in the origin's source. */
struct quote {
	const struct statement *branch; /* that decided; or NULL */
	bool outcome;			/* of its condition */
	struct tokens label;		/* of a switch: the case that was taken, if any */
	struct tokens held; /* the part of the condition that accounts for that, if known */
	const struct statement *source; /* that has the error, or got it; or NULL */
	bool source_follows;		/* the path went past the branch, and then came to that */
	u64_vec rival_lines;		/* that fit as well */

	datum_vec operands;	 /* named as in the source */
	const struct step *step; /* of the line, with its variables; or NULL */
	const char *line_text;	 /* if the function could not be parsed; or "" */
	bool is_inferred;	 /* from the shape of the path alone */
	bool error_seen;	 /* in a variable, or in the text */
};

struct answer {
	const struct failure *failure; /* NULL if none was seen */
	enum choice_reason reason;
	VEC(struct failure_count) counts; /* of all failures, that one too */

	/* The origin is of no kind if it was not found. */
	struct origin origin;
	struct suspects suspects;
	struct quote quote;
	bool was_stored; /* the chain is that of the code which stored the error */
	bool is_certain;
	bool had_no_return; /* the failure came again while returns were probed, and none had the
			       error */
	link_vec earlier;   /* from the outside in: another error that the origin had got last */
	const struct stepped_call *steps; /* of the origin's machine code; or NULL */
};

/* Completes an answer that has its failure, and any origin, suspects and steps. */
void answer_conclude(struct answer *answer, struct bodies *bodies);

#endif
