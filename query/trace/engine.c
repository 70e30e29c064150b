#include "query/trace/engine.h"

#include <time.h>

/* By default: the calls that one return probe has room for, and that all have together. */
enum { LEAST_ACTIVE = 512, ALL_ACTIVE = 1 << 20 };

uint64_t trace_clock(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* Every thread may be waiting in the function, whether it is traced or not. */
uint32_t engine_max_active(const struct engine *engine, uint32_t return_probes)
{
	if (engine->options->max_active || !return_probes)
		return (uint32_t)engine->options->max_active;

	uint64_t most = 2 * kernel_threads(engine->kernel, engine->question->arena);

	if (most > ALL_ACTIVE / return_probes)
		most = ALL_ACTIVE / return_probes;
	return most < LEAST_ACTIVE ? LEAST_ACTIVE : most > MAX_ACTIVE ? MAX_ACTIVE : (uint32_t)most;
}
