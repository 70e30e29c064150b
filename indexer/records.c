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
