#include "schema/enumerator.h"

#include <xxhash.h>

uint32_t enumerator_hash(const char *name)
{
	return (uint32_t)XXH3_64bits(name, strlen(name));
}

void code_enum_bucket(struct codec *codec, struct enum_bucket *bucket)
{
	uint32_t previous = 0;

	code_u64(codec, &bucket->hashes);
	code_length(codec, &bucket->types);
	vec_each (type, &bucket->types) {
		uint32_t step = *type - previous;

		code_u32(codec, &step);
		*type = previous += step;
	}
}

void code_enum_units(struct codec *codec, u64_vec *units)
{
	code_refs(codec, units);
}

void code_local_enums(struct codec *codec, u64_vec *types)
{
	code_refs(codec, types);
}

bool meanings_agree(struct meaning a, struct meaning b)
{
	return a.value == b.value && a.enumeration->size == b.enumeration->size &&
	       a.enumeration->encoding == b.enumeration->encoding;
}
