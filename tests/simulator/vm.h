/*
 * An interpreter for the BPF that probedex generates, with the maps and helpers that it uses. Each
 * map value is a block of its own, so ASan sees an access that the kernel's verifier would refuse.
 */
#ifndef TESTS_SIMULATOR_VM_H
#define TESTS_SIMULATOR_VM_H

#include "query/bpf/assembler.h"
#include "query/term/evaluator.h"

/* DWARF's numbers on x86-64. */
enum { MOMENT_SP = 7, MOMENT_IP = 16, MOMENT_REGISTERS };

/* What an x86-64 machine has when a probe is hit. It has one piece of memory; the rest faults. */
struct moment {
	uint64_t registers[MOMENT_REGISTERS];
	uint64_t memory_start;
	struct bytes memory;
	uint32_t pid;
	uint64_t time;
	const char *task_name;
	u64_vec callers; /* return addresses, from the outermost */
};

/* The same machine as the product's evaluator takes it. */
struct machine_state moment_state(const struct moment *moment);

struct vm_entry {
	void *key, *value;
};

struct vm_map {
	enum bpf_map_type type;
	size_t key_size, value_size, most_entries;
	VEC(struct vm_entry) entries;
};

/* Set `arena`, and leave the rest zero. */
struct vm {
	struct arena *arena;
	struct vm_map maps[MAPS];
	VEC(struct bytes) ring; /* the records that have been sent */
};

void vm_make_map(struct vm *vm, enum map map, enum bpf_map_type type, size_t key_size,
		 size_t value_size, size_t entries);
void vm_free(struct vm *vm);

/* NULL if the map has none. An array's values are made when they are first asked for. */
void *vm_look_up(struct vm *vm, enum map map, const void *key);

/* Gives 0 or a negative errno, as the helper does. A value of MAP_PROGRAMS is a program's address.
 */
int vm_update(struct vm *vm, enum map map, const void *key, const void *value, uint64_t flags);

/* Runs a program as a kprobe's, whose saved instruction pointer is `ip`. */
void vm_run(struct vm *vm, const struct assembler *program, const struct moment *moment,
	    uint64_t ip);

#endif
