/* Whether a trace can use BPF. This asks only files, and loads nothing. */
#ifndef QUERY_TARGET_BACKEND_H
#define QUERY_TARGET_BACKEND_H

#include "query/store/question.h"
#include "query/target/kernel.h"

enum engine_choice { ENGINE_ANY, ENGINE_TRACEFS, ENGINE_BPF };

/* Sets the question's back end for a trace. Fails if BPF was asked for and cannot be had. */
bool backend_choose(const struct kernel *kernel, enum engine_choice choice,
		    struct question *question);

#endif
