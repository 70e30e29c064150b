#include "indexer/records.h"

static guint identity_hash(gconstpointer identity)
{
	return (guint)((const struct identity *)identity)->hash.low64;
}

static gboolean identity_equal(gconstpointer a, gconstpointer b)
{
	return XXH128_isEqual(((const struct identity *)a)->hash,
			      ((const struct identity *)b)->hash);
}

GHashTable *identity_set_new(void)
{
	return g_hash_table_new(identity_hash, identity_equal);
}

void *identity_admit(struct arena *arena, GHashTable *set, struct identity *identity, size_t size)
{
	struct identity *known = g_hash_table_lookup(set, identity);

	identity->number = known ? known->number : g_hash_table_size(set) + 1;
	if (known)
		return NULL;
	known = arena_zalloc(arena, size);
	*known = *identity;
	g_hash_table_add(set, known);
	return known;
}
