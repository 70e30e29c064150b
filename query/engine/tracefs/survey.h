/*
 * A survey lists the functions that some tasks call, with ftrace's function tracer. It sees no
 * results, but it costs other tasks far less than probes on all functions would, needs no room for
 * calls that are under way, and sees calls through pointers.
 */
#ifndef QUERY_ENGINE_TRACEFS_SURVEY_H
#define QUERY_ENGINE_TRACEFS_SURVEY_H

#include "query/engine/tracefs/instance.h"

/* A function was called, or a system call began. Those in interrupts are left out. */
struct survey_record {
	uint32_t thread; /* its id outside any namespace */
	uint64_t time;
	bool follows_loss;	   /* records before it were lost */
	uint64_t function, caller; /* addresses in the running kernel; 0 for a system call, with: */
	uint64_t system_call;
};

/* A survey must not be moved. */
struct survey {
	struct instance instance;
	struct demand demand;
	uint16_t function_id, system_call_id;
	uint32_t thread_offset, flags_offset, function_offset, caller_offset, number_offset;
	pid_t guardian; /* a child that removes the instance if probedex is killed; or 0, and: */
	int lifeline;
};

/* Changes nothing in the kernel. Fails, with a clause, if this one can make no survey. */
bool survey_plan(struct survey *survey, struct question *question, const struct kernel *kernel,
		 const struct trace_options *options);

/* The bytes of the kernel's memory that it will take. */
static inline uint64_t survey_bytes(const struct survey *survey)
{
	return survey->demand.tables + survey->demand.buffers * survey->demand.buffer_bytes;
}

/*
 * Surveys these processes, their threads and their new children. The kernel does not count
 * io_uring's workers among those, so `with_workers` also takes the new workers of all other
 * processes.
 */
bool survey_start(struct survey *survey, const u64_vec *pids, bool with_workers);

/* Looks for new records. */
void survey_poll(struct survey *survey);

/* The earliest record up to a time of kernel_clock(). False if there is none. */
bool survey_next(struct survey *survey, uint64_t until, struct survey_record *record);

/* Removes all of it, after a failure too. It warns if it cannot, and may be called again. */
void survey_end(struct survey *survey);

#endif
