/* Whether a trace can use BPF. This asks only files, and loads nothing. */
#ifndef QUERY_KERNEL_BACKEND_H
#define QUERY_KERNEL_BACKEND_H

#include "query/kernel/kernel.h"
#include "query/store/question.h"

enum engine_choice { ENGINE_ANY, ENGINE_TRACEFS, ENGINE_BPF };

/* Sets the question's back end for a trace. Fails if BPF was asked for and cannot be had. */
bool backend_choose(const struct kernel *kernel, enum engine_choice choice,
		    struct question *question);

/* Whether /proc shows that the kernel has BPF. It may not be there, as when only planning. */
bool kernel_has_bpf(const struct kernel *kernel, struct arena *arena);

#endif
