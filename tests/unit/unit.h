/* cmocka, with an arena as every test's state. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* error.h has its own. */
#undef fail

#include "query/store/question.h"
#include "schema/base/text.h"

/* An assertion that says which case of a table, or which seed, broke it. */
#define check(label, condition) \
	((condition) ? (void)0 : check_failed(label, #condition, __FILE__, __LINE__))

static inline _Noreturn void check_failed(const char *label, const char *condition,
					  const char *file, int line)
{
	print_error("%s: not so: %s\n", label, condition);
	mock_assert(false, condition, file, line);
	abort();
}

/* Either may be NULL. */
static inline bool same_text(const char *a, const char *b)
{
	return a && b ? text_is(a, b) : a == b;
}

/* A question without an index. It lives in the test's arena, which is its own. */
static inline struct question *question_on(const char *arch, struct arena *arena)
{
	struct question *question = (void *)((char *)arena - offsetof(struct question, arena));
	struct indexes *indexes = arena_new(arena, struct indexes);

	indexes->arch = arch_named(arch);
	indexes->word = indexes->arch->word;
	indexes->capabilities = CAN_ALL;
	question->indexes = indexes;
	return question;
}

static inline int make_arena(void **state)
{
	struct question *question = malloc(sizeof(*question));

	if (!question)
		return -1;
	question_begin(question, NULL, &(struct question_options){ 0 });
	*state = question->arena;
	return 0;
}

static inline int free_arena(void **state)
{
	arena_free(*state);
	free((char *)*state - offsetof(struct question, arena));
	return 0;
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, make_arena, free_arena)

#endif
