/* What the source says about an unsure hit, given the line that ran before it. */
#ifndef QUERY_EXPLAIN_STEP_SOURCE_H
#define QUERY_EXPLAIN_STEP_SOURCE_H

#include "query/sites/source.h"

enum sequel { SEQUEL_UNKNOWN, SEQUEL_CERTAIN, SEQUEL_IMPOSSIBLE };

/* Whether a call that has run line `before` runs `line` next. The source may have no lines. */
enum sequel source_sequel(const struct source_text *source, uint32_t before, uint32_t line);

/* Whether a line starts with `return`, so that a call which has run a later one has not run it. */
bool source_returns_on(const struct source_text *source, uint32_t line);

#endif
