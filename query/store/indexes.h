/*
 * The open indexes of one kernel: that of vmlinux, and any of further modules.
 * They outlive the questions that are put to them.
 */
#ifndef QUERY_STORE_INDEXES_H
#define QUERY_STORE_INDEXES_H

#include "query/store/store.h"

/* This struct must not be moved. */
struct indexes {
	VEC(struct store *) stores; /* the one with vmlinux first; there may be none */
	const struct arch *arch;    /* NULL if there are none */
	uint32_t word;		    /* the bytes in a pointer */
	uint32_t capabilities;
	const char *why_none;

	/* Whether the running kernel has this build of a module loaded. May be NULL. */
	bool (*is_loaded)(const void *kernel, const struct module *module, struct arena *arena);

	/* Whether that kernel has such a symbol outside the module. NULL if vmlinux is indexed. */
	bool (*has_namesake)(const void *kernel, const struct module *module, const char *symbol);
	const void *kernel;

	struct arena arena[1];
};

void indexes_init(struct indexes *indexes);
void indexes_free(struct indexes *indexes);

/*
 * Takes the store over, even if it fails, as it does for another kernel's. NULL only fails. The
 * store's modules replace those of the same names in the stores that were added before it.
 */
bool indexes_add(struct indexes *indexes, struct store *store, struct error *error);

/* Closes all the stores. */
void indexes_empty(struct indexes *indexes);

/* Whether two stores can be of one kernel. */
bool stores_agree(const struct store *first, const struct store *other, struct error *error);

/* Call between questions: it may end the life of all records. */
void indexes_trim(const struct indexes *indexes);

/* NULL if no index has vmlinux. */
const struct module *indexes_vmlinux(const struct indexes *indexes);

/* Whether the index of vmlinux has a name of that kind. False without that index. */
bool indexes_kernel_has(const struct indexes *indexes, const char *name, enum name_kind kind,
			struct arena *scratch);

/* Finds a module by the kernel's name for it. NULL if no index has it. */
const struct module *indexes_module(const struct indexes *indexes, const char *name,
				    struct arena *scratch);

/* Gives the part of sorted references that leads into a module. */
u64_vec refs_within(const u64_vec *refs, const struct module *module);

#endif
