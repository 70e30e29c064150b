/* The memory that the programs of a trace work in, and share with probedex. */
#ifndef QUERY_BPF_MEMORY_H
#define QUERY_BPF_MEMORY_H

#include <stddef.h>
#include <stdint.h>

enum {
	TASK_NAME_SIZE = 16,
	MAX_TEMPORARIES = 128,
	MAX_ENTRY_VALUES = 32, /* of one function */
	MAX_CARRIED = 64,      /* places for what the start of a span keeps for its end */
	MAX_NESTED = 4,	       /* programs of tracepoints that interrupt each other on one CPU */
	MAX_MATCHED = 512,     /* characters of a text that are compared */
	MAX_STRING = 4096,     /* with its NUL */
	MAX_COMPONENT = 255,   /* characters of one name in a path */
	MAX_WATCHED = 32,      /* bytes */
	MAX_STACK_BYTES = 127 * 8,
	MAX_FIXED = 12 << 10, /* bytes of a record before its strings and stack */
	MAX_TAIL = 16 << 10,  /* the offset in a record at which the last of those may start */
	MAX_RECORD = MAX_TAIL + MAX_STRING + 8,
};

/* A record starts with this. Its slots follow, and then its strings and its stack. */
struct bpf_header {
	uint64_t time;
	uint64_t address; /* the instruction pointer */
	uint32_t site;
	uint32_t cpu, pid;
	uint32_t stack; /* as a text's slot has it: where it is, and its size; 0 if there is none */
	char task[TASK_NAME_SIZE];
};

/* A call that is under way. No two have one frame address, whichever tasks make them. */
struct bpf_call {
	uint64_t frame;
	uint32_t function, thread;
};

struct bpf_entry_value {
	uint64_t number;
	uint64_t status; /* enum value_status */
};

/* The first places of what a start keeps. Its arguments come after those that the trace has. */
enum carried_place {
	CARRIED_TIME,	/* no end pairs with a start whose time is 0 */
	CARRIED_STACK,	/* its key in MAP_STACKS */
	CARRIED_MEMORY, /* the task's struct mm_struct */
	CARRIED_FOR_ANY,

	/* Only for spans that are reported if they do not end: */
	CARRIED_SITE = CARRIED_FOR_ANY,
	CARRIED_THREAD,
	CARRIED_CPU,
	CARRIED_TASK_NAME, /* as for any text, its characters are in the places after it */
	CARRIED_FOR_UNPAIRED = CARRIED_TASK_NAME + 2
};

/* The stack of a span's start. Its key is a digest of it. */
struct bpf_stack {
	uint64_t site, address;		      /* as in a header */
	uint64_t frames[MAX_STACK_BYTES / 8]; /* zeros follow the last */
};

/* Linked sites that differ only in these numbers have one program, which the link gives them. */
enum { COOKIE_BITS = 20, COOKIE_SITE = 0, COOKIE_ENTRY = 20, COOKIE_PROGRAM = 40 };

/* In a tally's record, this follows the header. */
struct bpf_digest {
	uint64_t words[2];
	uint64_t in_table; /* later hits with these words are counted in MAP_TALLIES */
};

/*
 * An atomic addition does not tell of its carry, so a sum is kept in several words. Word N adds up
 * the numbers without their lowest N * SUM_SHIFT bits.
 */
enum { SUM_WORDS = 3, SUM_SHIFT = 21 };

enum sum_kind { SUM_OF_SUM, SUM_OF_AVERAGE, SUMS };

/*
 * Linux 5.10 has no atomic way to keep an extreme. So a hit that passes one is recorded, and
 * `least` and `most` only say what some record of this interval has told.
 */
struct bpf_tally {
	uint64_t count, sums[SUMS][SUM_WORDS];
	uint64_t
		told; /* the interval in which a record has said what the digest stands for; or 0 */
	uint64_t least, most;
};

/* What a watch knows of its object. A per-CPU object has one of these for each CPU. */
struct bpf_watched {
	uint64_t address; /* 0 until it is watched */
	uint8_t bytes[MAX_WATCHED];
};

/*
 * Each CPU has one scratch memory for kprobes, since the kernel runs one of their programs on it at
 * a time, and MAX_NESTED more for tracepoints.
 */
struct bpf_scratch {
	uint64_t temporaries[MAX_TEMPORARIES];
	uint64_t runs, faults;
	uint64_t breakpoint_runs;
	uint64_t event_hits; /* of the tracepoints of ATTACH_EVENT */
	uint64_t users;
	uint64_t marks;	   /* that the program makes in the guard */
	uint64_t now;	   /* the hit's time, once it has been asked for; else 0 */
	uint64_t selected; /* the task is among those that are traced */
	uint64_t cookie;
	uint64_t system_call; /* its number */
	uint64_t key;	      /* of a span */
	struct bpf_entry_value carried[MAX_CARRIED];
	uint64_t has_same_memory; /* users' addresses among those mean here what they did */
	uint64_t watched;	  /* the address of `before` */
	uint8_t before[MAX_WATCHED], after[MAX_WATCHED];
	uint64_t last_store, last_piece; /* which tell when one store hits several breakpoints */
	uint64_t tail;			 /* the size of the record so far */
	struct bpf_call call;
	struct bpf_entry_value entry[MAX_ENTRY_VALUES];
	char text[MAX_MATCHED + 8];
	char path[MAX_STRING + MAX_COMPONENT + 1];
	struct bpf_header header; /* and the rest of the record */
};

/* probedex maps this. The programs' constants follow it. */
struct bpf_shared {
	uint64_t enabled;
	uint64_t cpus;
	uint64_t watching;
	uint64_t lost;	     /* records that the ring had no room for */
	uint64_t deferred;   /* hits of a tally that were counted before their key was told */
	uint64_t undecided;  /* hits whose filter faulted or could not be computed */
	uint64_t unfollowed; /* new threads whose id is beyond the table */
	uint64_t nested; /* hits within other programs that found no scratch memory, or the guard */
	uint64_t interval;		   /* of a tally, from 1 */
	uint64_t put_off, taken_up;	   /* entries of system calls */
	uint64_t starts, pairs, lone_ends; /* of spans */
	uint64_t unkept_stacks;		   /* that MAP_STACKS had no room for */
	uint64_t replaced;		   /* starts overwritten by a later one of the same key */

	/* For the program of ATTACH_NOTHING: a start, and when the trace stopped. */
	struct bpf_entry_value unpaired[MAX_CARRIED];
	uint64_t stopped;
};

#define SCRATCH(member) ((long)offsetof(struct bpf_scratch, member))
#define SHARED(member) ((long)offsetof(struct bpf_shared, member))

static inline long carried_at(uint64_t place)
{
	return SCRATCH(carried) + (long)(place * sizeof(struct bpf_entry_value));
}

#endif
