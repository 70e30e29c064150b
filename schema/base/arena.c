#include "schema/base/arena.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { CHUNK_SIZE = 64 * 1024 - 64, LARGE_CHUNK_SIZE = 8 << 20, HUGE_PAGE = 2 << 20 };

/* AddressSanitizer sees an overrun only if poisoned bytes follow each allocation. */
#ifdef PROBEDEX_SANITIZED
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(at, size) ((void)0)
enum { RED_ZONE = 0 };
#endif

static void *allocate(size_t size)
{
	return allocated(malloc(size));
}

void arena_init(struct arena *arena)
{
	arena->stack.chunk = NULL;
	obstack_specify_allocation(&arena->stack, CHUNK_SIZE, sizeof(uint64_t), allocate, free);
}

/* Huge pages begin a little way in, so that a small question does not pay for clearing one. */
static void *allocate_large(size_t size)
{
	char *chunk = allocate(size);
	size_t skipped = HUGE_PAGE / 4 + -((uintptr_t)chunk + HUGE_PAGE / 4) % HUGE_PAGE;

	madvise(chunk + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
	return chunk;
}

void arena_init_large(struct arena *arena)
{
	arena->stack.chunk = NULL;
	obstack_specify_allocation(&arena->stack, LARGE_CHUNK_SIZE, sizeof(uint64_t),
				   allocate_large, free);
}

void arena_free(struct arena *arena)
{
	if (arena->stack.chunk)
		obstack_free(&arena->stack, NULL);
	arena->stack.chunk = NULL;
}

void *arena_mark(struct arena *arena)
{
	return arena_alloc(arena, 1);
}

void arena_rewind(struct arena *arena, void *mark)
{
	obstack_free(&arena->stack, mark);
}

/* obstack_alloc() aligns a pointer by adding to a null one. */
__attribute__((no_sanitize("pointer-overflow"))) void *arena_alloc(struct arena *arena, size_t size)
{
	/* An obstack counts in int. */
	if (size > INT32_MAX / 2)
		out_of_memory();

	char *at = obstack_alloc(&arena->stack, (int)size + RED_ZONE);

	ASAN_UNPOISON_MEMORY_REGION(at, size);
	ASAN_POISON_MEMORY_REGION(at + size, RED_ZONE);
	return at;
}

void *arena_zalloc(struct arena *arena, size_t size)
{
	return memset(arena_alloc(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_alloc(arena, length + 1);

	memcpy(copy, text, length);
	copy[length] = '\0';
	return copy;
}

char *arena_join(struct arena *arena, const char *first, const char *second)
{
	size_t length = strlen(first), more = strlen(second) + 1;
	char *text = arena_alloc(arena, length + more);

	memcpy(mempcpy(text, first, length), second, more);
	return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	char small[256];
	va_list arguments;

	va_start(arguments, format);
	size_t size = (size_t)vsnprintf(small, sizeof(small), format, arguments) + 1;
	va_end(arguments);
	if (size <= sizeof(small))
		return arena_copy(arena, small, size);

	char *text = arena_alloc(arena, size);

	va_start(arguments, format);
	vsnprintf(text, size, format, arguments);
	va_end(arguments);
	return text;
}

void *vec_grow(struct arena *arena, void *at, uint32_t count, uint32_t *capacity, size_t size)
{
	*capacity = count ? count * 2 : 2;

	void *grown = arena_alloc(arena, *capacity * size);

	return count ? memcpy(grown, at, count * size) : grown;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort_unique(string_vec *strings)
{
	uint32_t kept = 0;

	vec_sort(strings, compare_strings);
	vec_each (string, strings)
		if (!kept || strcmp(strings->at[kept - 1], *string) != 0)
			strings->at[kept++] = *string;
	strings->count = kept;
}

bool strings_have(const string_vec *strings, const char *string)
{
	return strings->count &&
	       bsearch(&string, strings->at, strings->count, sizeof(*strings->at), compare_strings);
}

static int compare_u64s(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

void u64s_sort_unique(u64_vec *numbers)
{
	uint32_t kept = 0;

	vec_sort(numbers, compare_u64s);
	vec_each (number, numbers)
		if (!kept || numbers->at[kept - 1] != *number)
			numbers->at[kept++] = *number;
	numbers->count = kept;
}

static void keep_item(void *item)
{
	(void)item;
}

void tree_free(void **root)
{
	tdestroy(*root, keep_item);
}
