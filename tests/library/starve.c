/* Linked into probedex, this makes the allocation fail whose number $FAIL_AT gives. */
#include <stdlib.h>

#include "schema/base/arena.h"

static void count_allocation(void)
{
	static long count;
	const char *failing = getenv("FAIL_AT");

	if (failing && ++count == strtol(failing, NULL, 10))
		out_of_memory();
}

#define WRAP(type, name, parameters, arguments) \
	type __real_##name parameters;          \
	type __wrap_##name parameters;          \
	type __wrap_##name parameters           \
	{                                       \
		count_allocation();             \
		return __real_##name arguments; \
	}

/* clang-format off */
WRAP(char *, arena_strdup, (struct arena *a, const char *text), (a, text))
WRAP(char *, arena_join, (struct arena *a, const char *one, const char *two), (a, one, two))
WRAP(void *, vec_grow, (struct arena *a, void *at, uint32_t count, uint32_t *capacity, size_t size),
     (a, at, count, capacity, size))
/* clang-format on */
