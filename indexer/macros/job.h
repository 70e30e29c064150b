/* Reading one run's macros, on a thread of its own while the DWARF is read. */
#ifndef INDEXER_MACROS_JOB_H
#define INDEXER_MACROS_JOB_H

#include <glib.h>

#include "indexer/indexing.h"
#include "indexer/inputs.h"
#include "indexer/macros/macros.h"

/* It starts as zeros, and must not be moved. While no headers are found, its steps do nothing. */
struct macro_job {
	headers_vec found;
	const struct headers *chosen; /* after the start; may be NULL */
	struct macro_table table;     /* after the wait */

	const struct arch *arch;
	GThread *thread;
	struct arena arena;
	struct error error;
};

/* Finds the headers that may be the kernel's, and makes sure of a compiler for them. */
bool macro_job_plan(struct macro_job *job, const struct indexing_options *options,
		    const struct inputs *inputs, struct arena *arena, struct error *error);

/* Fails if none of them are of this release, or if they are of another build than the banner. */
bool macro_job_start(struct macro_job *job, const char *release, const char *banner,
		     struct error *error);

bool macro_job_wait(struct macro_job *job, struct error *error);
void macro_job_end(struct macro_job *job);

#endif
