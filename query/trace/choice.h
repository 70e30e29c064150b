/* Which engine a trace gets. */
#ifndef QUERY_TRACE_CHOICE_H
#define QUERY_TRACE_CHOICE_H

#include "query/engine/engine.h"

/*
 * Gives an engine that has planned the sites, or NULL. Unless the user has chosen, that is BPF's
 * wherever it can be used. `common` lacks only its operations.
 */
struct engine *engine_choose_and_plan(struct engine common);

#endif
