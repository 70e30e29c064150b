/* Which engine a trace gets. */
#ifndef QUERY_TRACE_CHOICE_H
#define QUERY_TRACE_CHOICE_H

#include "query/trace/engine.h"

/*
 * Gives an engine that has planned the sites, or NULL. Unless the user has chosen, that is the
 * tracefs engine if it does all that was asked and does it exactly, and else BPF's if it can be
 * had. `common` lacks only its operations.
 */
struct engine *engine_choose_and_plan(struct engine common);

#endif
