/* The engine that needs only tracefs: kprobe events, recorded in an instance of its own. */
#ifndef QUERY_TRACE_TRACEFS_ENGINE_H
#define QUERY_TRACE_TRACEFS_ENGINE_H

#include "query/trace/engine.h"

/* `common` lacks only its operations. The engine lives in its question's memory. */
struct engine *tracefs_engine_new(struct engine common);

#endif
