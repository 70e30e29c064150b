/* Where KASLR and the module loader have put what the indexes describe. */
#ifndef QUERY_KERNEL_LAYOUT_H
#define QUERY_KERNEL_LAYOUT_H

#include "query/kernel/kernel.h"
#include "query/sites/position.h"

/* It holds no record, so it outlives indexes_trim(). */
struct layout {
	const struct kernel *kernel;
	struct kallsyms kallsyms;
	bool has_vmlinux; /* it is indexed, and known to be at: */
	uint64_t vmlinux_start;
};

/* Fails if the kernel hides its addresses. The indexed vmlinux, if any, must be the running one. */
bool layout_read(struct layout *layout, const struct kernel *kernel, struct question *question);

/* The same without all of kallsyms, which is slow to read. It serves only for layout_address(). */
bool layout_read_start(struct layout *layout, const struct kernel *kernel,
		       struct question *question);

/* An indexed address, as the running kernel has it. False if its module is not loaded. */
bool layout_address(const struct layout *layout, const struct module *module, uint64_t address,
		    struct arena *arena, uint64_t *live);

/*
 * What is at an address of the running kernel; its symbol is NULL if nothing is.
 * Fails if that is in another build of an indexed module.
 */
bool layout_position(const struct layout *layout, struct question *question, uint64_t live,
		     struct position *position);

#endif
