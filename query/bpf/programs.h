/* Whole programs: the parts around the values that they compute. */
#ifndef QUERY_BPF_PROGRAMS_H
#define QUERY_BPF_PROGRAMS_H

#include "query/bpf/hits.h"
#include "query/bpf/system_calls.h"

/* Whose hits count. */
struct bpf_selection {
	uint32_t threads; /* the size of MAP_THREADS, with a byte for each; or 0 for all */
	uint32_t self;	  /* this process, whose hits count only in an interrupt */
	const struct term *in_interrupt; /* or NULL */
	bool cgroup;			 /* only those within the one in MAP_CGROUP */
};

struct program_needs {
	bool takes_all;		   /* a task that is not selected can still end a span */
	bool starts_watch;	   /* the program has nothing to do once the watch is armed */
	const struct term *sieve;  /* a filter that all its work depends on, or NULL */
	struct wanted_calls calls; /* if its sites are system calls */
	uint32_t first_site;
};

bool probe_program_begin(struct probe_program *program, struct bpf_data *data,
			 const struct site *site, const struct bpf_selection *selection,
			 struct program_needs needs);

bool probe_program_end(struct probe_program *program);

/* The program that saves the values of one of the data's entries. */
bool entry_program(struct probe_program *program, struct bpf_data *data, uint32_t function,
		   const struct bpf_selection *selection);

/* Runs the program in MAP_PROGRAMS at `first` plus the instruction pointer's offset in its page. */
enum { PAGE_OFFSETS = 4096 };
void dispatch_program(struct compiler *compiler, uint32_t first);

/* For a link: runs the program in MAP_LINKED that the cookie names. */
void link_program(struct assembler *out);

/*
 * For the tracepoint of an event: counts its hits. The kernel may pass over an event's program
 * without telling.
 */
void counting_program(struct assembler *out);

/*
 * For FORK_TRACEPOINT: a new thread is selected if its parent is. Unlike sched_process_fork, that
 * tracepoint also announces io_uring's workers. It runs with interrupts off, so the kernel never
 * skips its program in favour of one that was preempted.
 */
#define FORK_TRACEPOINT "sched_wakeup_new"
bool fork_program(struct compiler *compiler, const struct bpf_selection *selection,
		  const struct term *child);

/* This program is run once, with no probe, and leaves the record of one value in MAP_SCRATCH. */
bool snapshot_program(struct probe_program *program, struct bpf_data *data, const struct site *site,
		      const struct display *display, struct display *copy);

#endif
