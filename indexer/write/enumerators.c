#include "indexer/write/enumerators.h"

#include "schema/base/text.h"
#include "schema/enumerator.h"

/* A lookup reads every enum of its bucket, and fuller buckets have shorter steps. */
enum { NAMES_PER_BUCKET = 16 };

struct entry {
	uint32_t hash, type;
	const char *name;
	struct meaning meaning;
};

typedef VEC(struct entry) entry_vec;

static int compare_entries(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;

	return a->hash != b->hash ? ORDER(a->hash, b->hash) : strcmp(a->name, b->name);
}

/* By hash, and then by name. */
static entry_vec gather_entries(const struct type_table *table, struct arena *arena)
{
	entry_vec entries = { 0 };

	for (uint32_t number = 1; number <= table->types.count; number++) {
		const struct type *type = types_enum(table, number);

		for (uint32_t i = 0; type && i < type->members.count; i++) {
			const struct member *member = &type->members.at[i];

			vec_push(arena, &entries,
				 (struct entry){ .hash = enumerator_hash(member->name),
						 .type = number,
						 .name = member->name,
						 .meaning = { type, member->value } });
		}
	}
	vec_sort(&entries, compare_entries);
	return entries;
}

static void write_buckets(const entry_vec *entries, struct stream_writer *writer,
			  struct arena *arena)
{
	uint64_t hashes = UINT32_MAX / (entries->count / NAMES_PER_BUCKET + 1) + UINT64_C(1);
	struct enum_bucket bucket = { .hashes = hashes };
	u64_vec types = { 0 };
	uint32_t next = 0;

	for (uint64_t first = 0; first <= UINT32_MAX; first += hashes) {
		types.count = bucket.types.count = 0;
		for (; next < entries->count && entries->at[next].hash < first + hashes; next++)
			vec_push(arena, &types, entries->at[next].type);
		u64s_sort_unique(&types);
		vec_each (type, &types)
			vec_push(arena, &bucket.types, (uint32_t)*type);
		code_enum_bucket(&writer->codec, &bucket);
		stream_end_record(writer, first);
	}
}

/* The enums that have a name on which not all agree, or else all enums. */
static u64_vec contested_enums(const entry_vec *entries, bool all, struct arena *arena)
{
	const struct entry *at = entries->at;
	u64_vec types = { 0 };

	for (uint32_t first = 0, end = 0; first < entries->count; first = end) {
		bool contested = all;

		for (; end < entries->count && text_is(at[end].name, at[first].name); end++)
			contested |= !meanings_agree(at[end].meaning, at[first].meaning);
		for (uint32_t i = first; contested && i < end; i++)
			vec_push(arena, &types, at[i].type);
	}
	u64s_sort_unique(&types);
	return types;
}

void enumerators_write(const struct type_table *table, struct stream_writer *buckets,
		       struct stream_writer *units, struct stream_writer *locals)
{
	struct arena arena;

	arena_init(&arena);
	DEFER(arena_free, &arena);

	entry_vec entries = gather_entries(table, &arena);
	u64_vec placed = contested_enums(&entries, !table->has_vmlinux, &arena);
	u64_vec local = types_local_enums(table, &arena);

	write_buckets(&entries, buckets, &arena);
	code_local_enums(&locals->codec, &local);
	stream_end_record(locals, 0);
	vec_each (type, &local)
		vec_push(&arena, &placed, *type);
	u64s_sort_unique(&placed);
	vec_each (type, &placed) {
		void *mark = arena_mark(&arena);
		u64_vec refs = types_enum_units(table, (uint32_t)*type, &arena);

		code_enum_units(&units->codec, &refs);
		stream_end_record(units, *type);
		arena_rewind(&arena, mark);
	}
}
