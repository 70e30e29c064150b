/* What the calls that a survey saw say of the path through a function whose lines take no probes.
 */
#ifndef QUERY_EXPLAIN_CALL_SITES_H
#define QUERY_EXPLAIN_CALL_SITES_H

#include "query/explain/bodies.h"
#include "query/explain/returns.h"
#include "query/flow/paths.h"

/* Each of `seen` is where a call returned to, less one. With none of them, it adds nothing. */
void call_sites_add_evidence(const position_vec *seen, const struct examined_body *body,
			     uint32_t scope, const statement_vec *statements, struct arena *arena,
			     struct evidence *evidence);

#endif
