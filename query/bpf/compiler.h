/* The state of compiling one program, and what all the programs of a trace have in common. */
#ifndef QUERY_BPF_COMPILER_H
#define QUERY_BPF_COMPILER_H

#include "query/bpf/assembler.h"
#include "query/bpf/machine.h"
#include "query/bpf/memory.h"
#include "query/show/slots.h"
#include "query/sites/site.h"
#include "query/term/storage.h"

/* An address of the index. Its constant is the complement of the live one, or 0 if unknown. */
struct bpf_address {
	const struct module *module;
	uint64_t address;
	uint32_t offset; /* in struct bpf_shared */
};

/* A function whose entry must save values for later in the call. */
struct bpf_entry {
	struct site site;
	VEC(const struct term *) terms; /* of kind TERM_ENTRY */
	bool of_any_task;		/* whichever tasks the trace has chosen */
};

/* This bit is in the preemption count. Those of hard interrupts and then of NMIs are above it. */
enum { SOFT_INTERRUPT_BIT = 0x100 };

/* What guard.h must know of the kernel. */
struct bpf_guard {
	bool needed; /* the locks of this kernel's maps do not notice a deadlock by themselves */
	const struct term *interrupt_bits; /* of the preemption count, or NULL */
	uint32_t lowest_nmi_bit;
	uint32_t addresses; /* so many of the data's are for that term, which can do without them */
};

/* Set the first two. */
struct bpf_data {
	struct question *question;
	const struct bpf_machine *machine;

	/* In a PID namespace: the thread's and the process's id there. */
	const struct term *pid, *tgid;

	struct {
		uint32_t size, copies; /* of the object; more than one if it is per-CPU */
		uint32_t table; /* the offset of its struct bpf_watched in struct bpf_shared */
	} watched;

	struct bpf_guard guard;
	struct buffer constants; /* after struct bpf_shared */
	VEC(struct bpf_address) addresses;
	VEC(uint32_t) globs; /* the offsets of their tables in struct bpf_shared */
	VEC(struct bpf_entry) entries;
	uint32_t record_size; /* the most that any record needs */
	bool puts_off;	      /* the arguments of system calls may wait in MAP_ENTRIES */
	bool saves_stacks;    /* of the starts of spans */
	bool hides_callers;   /* a return probe's registers do not say where it returns to */

	/* The numbers that __percpu pointers share with real addresses; see snapshot_per_cpu(). */
	struct range per_cpu_pointers;
	struct {
		bool looked_up, exist;
	} tags; /* of users' pointers */

	/* Whether any program has asked which task runs it, and on which CPU. */
	bool asks_task, asks_cpu;
};

/* Adds zeroed bytes to the constants, and gives their offset in struct bpf_shared. */
uint32_t bpf_data_reserve(struct bpf_data *data, size_t size);

/* Where the constant at such an offset is, until the next is added. */
void *bpf_data_at(struct bpf_data *data, uint32_t offset);

struct compiler {
	struct question *question;
	struct bpf_data *data;
	const struct site *site;
	const char *variable; /* what an error says a term is of */
	bool tracepoint;      /* the context holds no registers */
	bool takes_all;	      /* the program goes on for tasks that are not selected */

	struct assembler out[1];
	struct label fault, unknown; /* where code goes on if it has no number */
	uint32_t temporaries;	     /* in use */
	uint32_t terms;		     /* compiled so far */
	bool uses_entry;
	bool may_cut; /* a path may lack its start, as it is only shown */
};

struct compiler compiler_new(struct bpf_data *data, const struct site *site);

/* Fails with "VARIABLE why". */
bool compiler_refuse(const struct compiler *compiler, const char *why);

/* Fails if the program has grown too large. */
bool compiler_has_room(struct compiler *compiler);

/* Takes a temporary, and gives its offset in the scratch memory. The caller gives it back. */
long compiler_temporary(struct compiler *compiler);

/* Code that has no number goes to the end of an attempt. Attempts nest. */
struct attempt {
	struct label outer_fault, outer_unknown;
};

struct attempt attempt_begin(struct compiler *compiler);

/* Sets the byte at an offset of the scratch memory to the attempt's enum value_status. */
void attempt_end(struct compiler *compiler, struct attempt attempt, long status);

/* Calls a helper on a map, with the key at an offset of the scratch memory. R3 and R4 are kept. */
void compile_map_call(struct compiler *compiler, enum bpf_func_id helper, enum map map, long key);

/* Loads one of the kernel's registers, which the machine must have. */
void compile_saved_register(struct compiler *compiler, enum reg to, const char *name);

/* Puts into R0 one of the numbers of a link's cookie. */
void compile_cookie(struct compiler *compiler, int32_t shift);

/* Makes the address in R0 a plain number, which the verifier lets code compute with. */
void compile_as_number(struct compiler *compiler);

/* Copies so many struct bpf_entry_value, from a register plus an offset, for TERM_CARRIED. */
void compile_carried_from(struct compiler *compiler, enum reg base, long offset, uint32_t count);

/* Leaves the hit's time in R0, which is the same however often it is asked for. */
void compile_time(struct compiler *compiler);

/* Reads `size` bytes, from the address in R0 to an offset of the scratch memory. */
void compile_read(struct compiler *compiler, long offset, uint32_t size);

#endif
