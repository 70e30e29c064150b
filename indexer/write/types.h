/* The build's types. They are merged apart from all else, so that another thread can do it. */
#ifndef INDEXER_WRITE_TYPES_H
#define INDEXER_WRITE_TYPES_H

#include "indexer/records.h"
#include "indexer/write/names.h"

struct type_table {
	struct arena arena;
	GHashTable *by_hash;
	VEC(struct known_type *) types;
	u64_vec units; /* a reference for each unit so far */
	GHashTable *path_numbers;
	string_vec paths; /* where types are declared */
	uint32_t objects;
	bool has_vmlinux;
};

void types_init(struct type_table *table);
void types_free(struct type_table *table);

/* Gives a batch's types their numbers. One thread at a time, in order. */
void types_merge(struct type_table *table, struct batch *batch);

/* The number in the index of a merged batch's type. */
static inline uint32_t type_number(const struct batch *batch, uint32_t local)
{
	return local ? batch->types.at[local - 1]->identity.number : 0;
}

/* The type with this number if it is an enum of C, or NULL; and the units that define one. */
const struct type *types_enum(const struct type_table *table, uint32_t number);
u64_vec types_enum_units(const struct type_table *table, uint32_t number, struct arena *arena);

/* The enums of C that no header defines, rising. */
u64_vec types_local_enums(const struct type_table *table, struct arena *arena);

/* The first may run at once with the others, after the last batch. */
void types_post_names(const struct type_table *table, struct names *names);
void types_write(struct type_table *table, struct stream_writer *writer);
void types_write_details(struct type_table *table, struct stream_writer *writer);

#endif
