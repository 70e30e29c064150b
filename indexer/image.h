/*
 * An object as the kernel will see it in memory: sections, their bytes and
 * their symbols, by address. Nothing here knows ELF, and whether the object was
 * linked or still has relocations does not show. Read-only once it is built.
 */
#ifndef INDEXER_IMAGE_H
#define INDEXER_IMAGE_H

#include "indexer/records.h"
#include "schema/arch.h"

#define NO_ADDRESS UINT64_MAX

struct relocation {
	uint64_t address;
	uint64_t target;    /* symbol plus addend; NO_ADDRESS if that is in another object */
	const char *import; /* and then the symbol, if the file names it; or NULL */
};

struct image {
	const struct arch *arch;
	struct object_record record;
	struct bytes *content;		    /* for each section; empty if the files lack it */
	VEC(struct relocation) relocations; /* by address */
	VEC(struct relocation)
	jump_alias_groups;	     /* by address: where each goes when it is switched on */
	GHashTable *aliases_by_name; /* each name to its first address's symbols */
};

/* The index's address for a link-time one, or NO_ADDRESS if no section has it or ends there. */
uint64_t image_address(const struct image *image, uint64_t linked);

bool image_is_code(const struct image *image, uint64_t address);

/* From an address to its section's end. Empty if the content is not known. */
struct bytes image_bytes(const struct image *image, uint64_t address);

/* The first relocation in [start, end), or NULL. */
const struct relocation *image_relocation(const struct image *image, uint64_t start, uint64_t end);

/* Where the pointer, or the 32-bit offset from itself, at `address` leads; or NO_ADDRESS. */
uint64_t image_pointer(const struct image *image, uint64_t address);
uint64_t image_relative(const struct image *image, uint64_t address);

/* The symbols at the last address that has any, up to this one, or NULL. */
const struct aliases *image_aliases(const struct image *image, uint64_t address);

/* Where the next symbol or the section's end is: the size that kallsyms gives a symbol. */
uint64_t image_aliases_end(const struct image *image, const struct aliases *aliases);

/* The address of the first symbol of that name, or NO_ADDRESS. */
uint64_t image_symbol(const struct image *image, const char *name);

#endif
