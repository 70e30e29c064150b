/*
 * What one line of a log says. Each fact is looked for anywhere in the line, so no prefix of dmesg,
 * a journal or a console has to be known, and no blank between two facts is needed.
 */
#ifndef QUERY_OOPS_SCAN_H
#define QUERY_OOPS_SCAN_H

#include "query/sites/frames.h"

enum report_kind {
	REPORT_NONE,
	REPORT_OOPS,
	REPORT_BUG,
	REPORT_WARNING,
	REPORT_LOCKDEP,
	REPORT_KASAN,
	REPORT_HUNG_TASK,
	REPORT_LOCKUP,
	REPORT_PANIC,
	REPORT_STACK, /* frames without a heading */
};

const char *report_kind_name(enum report_kind kind);

enum frame_role {
	ROLE_LISTED,	   /* in a stack */
	ROLE_LISTED_EXACT, /* the same, and marked as interrupted */
	ROLE_STOPPED,	   /* where the CPU was, at the head of its registers */
	ROLE_MENTIONED,	   /* in a sentence, as is the place of a lock */
	ROLE_WARNED,	   /* in the heading of a warning, or as the place of a kprobe */
	ROLE_LINK,	   /* in the register that has the return address */
};

struct scanned_frame {
	struct printed_frame printed;
	const char *module_id; /* its build id in hexadecimal, or NULL */
	enum frame_role role;
	uint64_t address; /* in the kernel that wrote the log; or 0 */
	bool lacks_offset;
	bool numbered; /* by crash's bt */
	bool sampled;  /* by perf, whose first frame is where the CPU was */
	bool doubtful; /* marked with ? */
};

/* Whether a frame has only an address. Its symbol is then "". */
static inline bool frame_is_bare(const struct scanned_frame *frame)
{
	return !*frame->printed.symbol;
}

enum access_kind { ACCESS_UNTOLD, ACCESS_READ, ACCESS_WRITE };

enum { DUMPED_REGISTERS = 32, LONGEST_INSTRUCTION = 15, ARM64_INSTRUCTION = 4 };

/* The registers are indexed by DWARF's numbers. */
struct register_dump {
	const char *arch; /* NULL if there are none */
	uint32_t known;	  /* a bit for each */
	uint64_t values[DUMPED_REGISTERS];
};

/* Gives false if the dump lacks that register. */
static inline bool register_read(const struct register_dump *dump, uint64_t number, uint64_t *value)
{
	bool known = number < DUMPED_REGISTERS && dump->known & 1U << number;

	*value = known ? dump->values[number] : 0;
	return known;
}

struct scanned {
	const char *host, *caller;	/* of syslog, and printk's T123 or C1; or "" */
	const char *release, *build_id; /* or NULL */
	bool boots;
	bool has_offset;
	uint64_t offset; /* by which KASLR moved the kernel */

	enum report_kind starts;
	bool may_go_on;	   /* that heading is also the second of other reports */
	const char *title; /* from the heading on */
	bool ends;

	bool has_fault_address;
	uint64_t fault_address;
	enum access_kind access;

	bool heads_trace, ends_trace; /* as "Call Trace:" and </TASK> */
	bool in_trace, leaves_stack;  /* as <IRQ> and </IRQ> */
	bool heads_other; /* it ends with a colon, as the heading of a further stack does */
	bool of_proc;	  /* it is a line of /proc/PID/stack */
	bool next_key;	  /* it parts two stacks of one key of bpftrace's */
	bool starts_dump, spoils_dump;

	/* On x86, crash gives an exception's place on one line, and its address on the next. */
	bool of_crash, first_of_crash, stack_words;
	struct printed_frame exception; /* if it has a symbol */
	uint64_t exception_address;	/* or 0 */

	VEC(struct scanned_frame) frames;
	struct register_dump registers;
	bool ends_registers;
	uint8_t code[LONGEST_INSTRUCTION]; /* from the instruction that stopped on */
	uint8_t code_size;
};

void line_scan(const char *text, struct arena *arena, struct scanned *scanned);

/* Whether a line is the rest of the one before, which had a prefix that it lacks. */
bool line_continues(const char *before, const char *line);

#endif
