/* Modules that a later index has replaced. No name leads to one. */
#include "query/store/internal.h"

void store_replace(struct store *store, struct replacement replacement, struct arena *arena)
{
	vec_push(arena, &store->replacements, replacement);
}

const replacement_vec *store_replacements(const struct store *store)
{
	return &store->replacements;
}

bool store_is_replaced(const struct store *store, uint32_t object)
{
	vec_each (replacement, &store->replacements)
		if (replacement->object == object)
			return true;
	return false;
}

static void drop_refs(const struct store *store, u64_vec *refs)
{
	uint32_t kept = 0;

	vec_each (ref, refs)
		if (!store_is_replaced(store, ref_object(*ref)))
			refs->at[kept++] = *ref;
	refs->count = kept;
}

void store_drop_replaced(const struct store *store, struct name *name)
{
	static const enum name_kind of_objects[] = { NAMED_CODE, NAMED_DATA, NAMED_BODY,
						     NAMED_GLOBAL, NAMED_OBJECT };

	if (!store->replacements.count)
		return;

	/* Types, files and functions are shared by the objects, so they go only with the last. */
	if (store->replacements.count >= store->build.objects) {
		*name = (struct name){ .text = name->text };
		return;
	}
	for (size_t i = 0; i < COUNT_OF(of_objects); i++)
		drop_refs(store, &name->refs[of_objects[i]]);
}
