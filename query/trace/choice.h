/* Which engine a trace gets. */
#ifndef QUERY_TRACE_CHOICE_H
#define QUERY_TRACE_CHOICE_H

#include "query/trace/engine.h"

/*
 * Gives an engine that has planned the sites, or NULL. Unless the user has chosen, that is BPF's if
 * it can be had, but for the rare trace of which tracefs does more. `common` lacks only its
 * operations.
 */
struct engine *engine_choose_and_plan(struct engine common);

#endif
