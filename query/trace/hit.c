#include "query/trace/hit.h"

const struct datum *hit_value(const struct hit *hit, const char *name)
{
	vec_each (value, &hit->values.items)
		if (strcmp(value->name, name) == 0)
			return value;
	return NULL;
}
