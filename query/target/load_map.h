/* Where KASLR and the module loader have put what the indexes describe. */
#ifndef QUERY_TARGET_LOAD_MAP_H
#define QUERY_TARGET_LOAD_MAP_H

#include "query/sites/position.h"
#include "query/target/kernel.h"

/* A load map holds no record, so it outlives indexes_trim(). */
struct load_map {
	const struct kernel *kernel;
	struct kallsyms kallsyms;
	bool has_vmlinux; /* vmlinux is indexed, and `vmlinux_start` is known */
	uint64_t vmlinux_start;
};

/* Fails if the kernel hides its addresses. The indexed vmlinux, if any, must be the running one. */
bool load_map_read(struct load_map *load_map, const struct kernel *kernel,
		   struct question *question);

/* Skips most of kallsyms, which is slow to read. The map then serves only load_map_address(). */
bool load_map_read_start(struct load_map *load_map, const struct kernel *kernel,
			 struct question *question);

/* An indexed address, as the running kernel has it. False if its module is not loaded. */
bool load_map_address(const struct load_map *load_map, const struct module *module,
		      uint64_t address, struct arena *arena, uint64_t *live);

/*
 * What is at an address of the running kernel; its symbol is NULL if nothing is.
 * Fails if that is in another build of an indexed module.
 */
bool load_map_position(const struct load_map *load_map, struct question *question, uint64_t live,
		       struct position *position);

#endif
