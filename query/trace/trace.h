/*
 * A trace of some events: plan it, start it, take its hits, stop it, count its losses and close
 * it. It prints nothing and waits for nothing; that is up to its caller.
 */
#ifndef QUERY_TRACE_TRACE_H
#define QUERY_TRACE_TRACE_H

#include "query/engine/engine.h"
#include "query/sites/breakpoints.h"
#include "query/trace/lead_ins.h"
#include "query/trace/watch.h"

/* A trace must not be moved. */
struct trace {
	struct question *question;
	const struct kernel *kernel;
	struct trace_options options;
	const event_vec *events;
	traced_site_vec sites;
	struct tally_keys keys;
	struct debug_registers registers;
	struct watch watch;
	struct error *failure; /* what has ended the trace early, or NULL */
	const char *cpus;      /* those that were online at the start */
	struct lead_ins lead_ins;
	bool starts_unsure; /* a site of --from is unsure, and so are the hits that it prepares */
	struct engine *engine;
	struct addresses addresses;

	struct arena scratch[1]; /* of one raw hit */
	void *mark;
};

/* Until trace_free(), the question's sites may have the trace's debug registers. */
void trace_init(struct trace *trace, const struct kernel *kernel, struct question *question,
		const struct trace_options *options);

/* A trace that was started must have been closed first. */
void trace_free(struct trace *trace);

/* Adds the event of the options' watch. Any others are those that give its address. */
bool trace_define_watch(struct trace *trace, event_vec *events);

/*
 * The events must outlive the trace, and any of their names that repeats is numbered. Unless it is
 * a dry run, the plan is checked against the kernel.
 */
bool trace_plan(struct trace *trace, event_vec *events);

/* Gives what the trace would put into the kernel, as lines for people. */
string_vec trace_describe(struct trace *trace);

/* This comes before a program is forked. Close the trace after a failure too. */
bool trace_open(struct trace *trace);

/* With no pids, every task but this one is traced. Close the trace after a failure too. */
bool trace_start(struct trace *trace, const u64_vec *pids);

/* Looks for new hits, and for modules that have come or gone. */
void trace_poll(struct trace *trace);

/* The earliest hit up to a time of kernel_clock(), which lasts until the next call. Or false. */
bool trace_next(struct trace *trace, uint64_t until, struct hit *hit);

/* Whether hits are known to have been lost so far. */
bool trace_is_losing(const struct trace *trace);

/* Fails if reading the hits has failed. */
bool trace_ok(struct trace *trace);

/*
 * At the end: fails if the kernel has changed so that hits were missed. That is a livepatch of the
 * traced code, another build of a traced module, or a CPU that has no debug registers set.
 */
bool trace_check_unchanged(struct trace *trace);

/* What was recorded can still be taken. It may be called again. */
void trace_stop(struct trace *trace);

/* After the stop: trace_next() gives the spans that have not ended, each as a hit of its start. */
bool trace_turn_to_unpaired(struct trace *trace);

/* `all_read` says that every hit was taken. */
bool trace_losses(struct trace *trace, bool all_read, struct losses *losses);

/* Takes everything out of the kernel. Fails only if something is left. */
bool trace_close(struct trace *trace, struct error *error);

#endif
