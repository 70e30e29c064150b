/* What the index knows of some lines without their text: which have statements, labels and calls.
 */
#ifndef QUERY_SITES_LINE_FACTS_H
#define QUERY_SITES_LINE_FACTS_H

#include "query/sites/lines.h"

enum fact_kind { FACT_LABEL, FACT_STATEMENT, FACT_CALL };

struct line_fact {
	uint64_t line;
	enum fact_kind kind;
	const char *name; /* of the label or callee; "" for a statement */
	bool inlined;	  /* every such call is */
};

typedef VEC(struct line_fact) line_fact_vec;

/* Each once, by line, kind and name. It leaves out the calls or labels that the index lacks. */
line_fact_vec line_facts(struct question *question, const struct line_scope *scope, uint32_t first,
			 uint32_t last);

/* Those of one line. */
line_fact_vec facts_of_line(const line_fact_vec *facts, uint64_t line);

#endif
