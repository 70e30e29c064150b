/*
 * Arenas, and arrays that grow in them.
 *
 * Whatever belongs to one piece of work (a question, a batch of units) is
 * allocated in one arena and released with it. Allocation does not fail;
 * rescue.h says what happens instead.
 */
#ifndef SCHEMA_BASE_ARENA_H
#define SCHEMA_BASE_ARENA_H

#include <obstack.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "schema/base/rescue.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct arena {
	struct obstack stack;
};

void arena_init(struct arena *arena);

/* For an arena that may grow by megabytes, where page faults would take much of the time. */
void arena_init_large(struct arena *arena);

/* It may be all zeros, or freed already. */
void arena_free(struct arena *arena);

/* arena_rewind() releases all that was allocated since the mark was taken, and the mark. */
void *arena_mark(struct arena *arena);
void arena_rewind(struct arena *arena, void *mark);

/* Uninitialised, zeroed and copied memory. Never NULL, even for a size of zero. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_zalloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
#define arena_new(arena, type) ((type *)arena_zalloc(arena, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_zalloc(arena, sizeof(type) * (count)))

char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_join(struct arena *arena, const char *first, const char *second);
PRINTF_LIKE(2) char *arena_printf(struct arena *arena, const char *format, ...);

/* An array. All zeros is the empty one. Growing it moves its elements. */
#define VEC(type)                         \
	struct {                          \
		type *at;                 \
		uint32_t count, capacity; \
	}

void *vec_grow(struct arena *arena, void *at, uint32_t count, uint32_t *capacity, size_t size);

/* Appends a value, which is evaluated after the array has grown and must not grow it again. */
#define vec_push(arena, vec, ...)                                                              \
	do {                                                                                   \
		if ((vec)->count >= (vec)->capacity)                                           \
			(vec)->at = vec_grow(arena, (vec)->at, (vec)->count, &(vec)->capacity, \
					     sizeof(*(vec)->at));                              \
		(vec)->at[(vec)->count] = (__VA_ARGS__);                                       \
		(vec)->count++;                                                                \
	} while (0)

/* Replaces the array with `length` zeroed elements. */
#define vec_make(arena, vec, length)                \
	((vec)->count = (vec)->capacity = (length), \
	 (vec)->at = arena_zalloc(arena, sizeof(*(vec)->at) * (vec)->count))

/* Moves the elements into a copy of exactly their size. */
#define vec_detach(arena, vec)           \
	((vec)->capacity = (vec)->count, \
	 (vec)->at = arena_copy(arena, (vec)->at, sizeof(*(vec)->at) * (vec)->count))

/* Takes out the element at a position, which is a plain variable or number. */
#define vec_remove(vec, position)                                                    \
	((vec)->count--, memmove((vec)->at + (position), (vec)->at + (position) + 1, \
				 sizeof(__typeof__(*(vec)->at)) * ((vec)->count - (position))))

#define vec_last(vec) (&(vec)->at[(vec)->count - 1])

#define vec_each(item, vec)                            \
	for (__typeof__(*(vec)->at) *item = (vec)->at; \
	     (item) && (item) < (vec)->at + (vec)->count; (item)++)

#define vec_sort(vec, compare) \
	((vec)->count > 1 ? qsort((vec)->at, (vec)->count, sizeof(*(vec)->at), compare) : (void)0)

/*
 * For an array sorted by a uint64_t member: how many elements have a smaller
 * one than `key`, which is also the index of the first that has not.
 */
#define vec_rank(vec, member, key)                           \
	rank_of((vec)->at, (vec)->count, sizeof(*(vec)->at), \
		offsetof(__typeof__(*(vec)->at), member), key)

static inline uint32_t rank_of(const void *array, uint32_t count, size_t size, size_t offset,
			       uint64_t key)
{
	const char *members = array ? (const char *)array + offset : NULL;
	uint32_t low = 0;

	/* Written so that the compiler needs no branch on the comparison. */
	for (; count > 1; count -= count / 2) {
		const void *member = members + (low + count / 2 - 1) * size;

		low += *(const uint64_t *)member < key ? count / 2 : 0;
	}
	return low + (count && *(const uint64_t *)(const void *)(members + low * size) < key);
}

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef VEC(const char *) string_vec;
typedef VEC(uint64_t) u64_vec;

/* Frees the nodes of a tree of tsearch(), but not what they point to. */
void tree_free(void **root);

/* Sort an array and drop its repeats. */
void strings_sort_unique(string_vec *strings);
void u64s_sort_unique(u64_vec *numbers);

/* Whether a sorted array has the string. */
bool strings_have(const string_vec *strings, const char *string);

/* The index of `number` in a sorted array, or of the first greater element. */
static inline uint32_t u64s_rank(const u64_vec *numbers, uint64_t number)
{
	return rank_of(numbers->at, numbers->count, sizeof(uint64_t), 0, number);
}

/* Whether a sorted array has the number. */
static inline bool u64s_have(const u64_vec *numbers, uint64_t number)
{
	uint32_t rank = u64s_rank(numbers, number);

	return rank < numbers->count && numbers->at[rank] == number;
}

#endif
