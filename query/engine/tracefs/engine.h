/* The engine that needs only tracefs: kprobe events, recorded in an instance of its own. */
#ifndef QUERY_ENGINE_TRACEFS_ENGINE_H
#define QUERY_ENGINE_TRACEFS_ENGINE_H

#include "query/engine/engine.h"

/* `common` lacks only its operations. The engine lives in its question's memory. */
struct engine *tracefs_engine_new(struct engine common);

#endif
