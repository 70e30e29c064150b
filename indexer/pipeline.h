/*
 * Runs numbered jobs through stages on a pool of threads.
 *
 * An ordered stage takes one job at a time, in their order; any other takes as
 * many as there are threads. A free thread does the next stage of the oldest job
 * that can go on, so none waits for its turn while there is work, and only a
 * few jobs are ever under way.
 */
#ifndef INDEXER_PIPELINE_H
#define INDEXER_PIPELINE_H

#include <stdint.h>

#include "schema/base/error.h"

enum { MAX_STAGES = 5 };

struct stage {
	bool (*run)(void *context, uint32_t job, struct error *error);
	bool ordered;
};

struct pipeline {
	struct stage stages[MAX_STAGES]; /* ends at the first without `run` */
	void *context;
	uint32_t jobs, threads;

	/* Work that later jobs would wait for. Prefetch N is run when job due[N] is the oldest. */
	void (*run_prefetch)(void *context, uint32_t prefetch);
	const uint32_t *due; /* rising */
	uint32_t prefetches;

	double *seconds; /* if set, gets the processor time of each stage added */
};

/* After a stage has failed, no other is started. */
bool pipeline_run(const struct pipeline *pipeline, struct error *error);

#endif
