/*
 * exhaust QUESTION...: opens a handle and asks each question again and again, with its first
 * allocation failing, then its second, and so on. Each time the call must say that memory ran out
 * or give the right answer, and leave no file open. A question with `add` must change nothing when
 * it fails, and its events must be in the group `exhaust`. With FOR_GOOD set, no later allocation
 * of that call succeeds either.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "schema/base/arena.h"
#include "tests/library/asking.h"

/* The allocator has no other way to know of the test. */
static struct {
	long left; /* allocations until the one that fails; 0 for none */
	bool for_good, failed;
} plan;

static bool fails(void)
{
	if (!plan.left || (plan.left > 1 && plan.left--))
		return false;
	plan.left = plan.for_good;
	plan.failed = true;
	errno = ENOMEM;
	return true;
}

#define WRAP(type, name, parameters, arguments, failure)            \
	type __real_##name parameters;                              \
	type __wrap_##name parameters;                              \
	type __wrap_##name parameters                               \
	{                                                           \
		return fails() ? failure : __real_##name arguments; \
	}

/* clang-format off */
WRAP(void *, malloc, (size_t size), (size), NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), NULL)
WRAP(void *, arena_alloc, (struct arena *a, size_t size), (a, size), allocated(NULL))
WRAP(void *, arena_zalloc, (struct arena *a, size_t size), (a, size), allocated(NULL))
WRAP(void *, arena_copy, (struct arena *a, const void *at, size_t size), (a, at, size), allocated(NULL))
WRAP(char *, arena_strdup, (struct arena *a, const char *text), (a, text), allocated(NULL))
WRAP(char *, arena_strndup, (struct arena *a, const char *text, size_t size), (a, text, size), allocated(NULL))
WRAP(char *, arena_join, (struct arena *a, const char *one, const char *two), (a, one, two), allocated(NULL))
WRAP(void *, vec_grow, (struct arena *a, void *at, uint32_t count, uint32_t *capacity, size_t size),
     (a, at, count, capacity, size), allocated(NULL))
/* clang-format on */

struct answer {
	enum probedex_status status;
	char text[16384];
};

static void require(bool holds, const char *what, const char *question, long number,
		    const char *answer)
{
	if (holds)
		return;
	printf("%s, with allocation %ld of: %s\n%s\n", what, number, question, answer);
	exit(1);
}

static int open_files(void)
{
	int count = 0;

	for (int file = 0; file < 32; file++)
		count += fcntl(file, F_GETFD) >= 0;
	return count;
}

static void fail_at(long number)
{
	plan.left = number;
	plan.failed = false;
}

static void ask_failing(struct probedex *handle, const char *question, long number,
			struct answer *answer)
{
	FILE *out = fmemopen(answer->text, sizeof(answer->text), "w");

	*answer->text = '\0';
	setvbuf(out, NULL, _IONBF, 0);
	fail_at(number);
	answer->status = ask(handle, question, out);
	plan.left = 0;
	fclose(out);
}

static long exhaust_opening(const char *question)
{
	int files = open_files();
	long number = 0;

	do {
		struct probedex *handle;
		struct answer answer;

		fail_at(++number);

		enum probedex_status status = open_as_told(&handle);
		bool failed = plan.failed;

		plan.left = 0;
		require(!status || status == PROBEDEX_NO_MEMORY, "another error", "open", number,
			probedex_message(handle));
		ask_failing(handle, question, 0, &answer);
		require(answer.status == (status ? PROBEDEX_USAGE : PROBEDEX_OK), "an unfit handle",
			"open", number, answer.text);
		probedex_close(handle);
		require(open_files() == files, "a file was left open", "open", number, "");
		plan.failed = failed;
	} while (plan.failed);
	return number;
}

static bool has_right_answer(const struct answer *answer, const struct answer *right)
{
	const char *lost = strstr(answer->text, "warning: there was no memory for the warnings");

	return answer->status == right->status &&
	       !strncmp(answer->text, right->text,
			lost ? (size_t)(lost - answer->text) : sizeof(right->text));
}

/* Each handle is new, so that the same allocations come each time. `warm` calls fill its cache
 * first. */
static long exhaust_question(const char *question, int warm)
{
	bool adds = !strncmp(question, "add ", 4), failed = true;
	struct answer right, answer;
	long number = 0;

	for (; failed; number++) {
		struct probedex *handle;

		require(!open_as_told(&handle), "no handle", question, number, "");

		int files = open_files();

		for (int i = 0; i < warm; i++)
			ask_failing(handle, question, 0, &answer);
		ask_failing(handle, question, number, number ? &answer : &right);
		failed = !number || plan.failed;
		require(!number || answer.status == PROBEDEX_NO_MEMORY ||
				has_right_answer(&answer, &right),
			"a wrong answer", question, number, answer.text);
		require(open_files() == files, "a file was left open", question, number, "");
		if (adds) {
			require((probedex_delete(handle, "exhaust:*") == PROBEDEX_OK) ==
					!(number ? answer : right).status,
				"events were left or lost", question, number,
				probedex_message(handle));
		} else {
			ask_failing(handle, question, 0, &answer);
			require(has_right_answer(&answer, &right), "a wrong answer afterwards",
				question, number, answer.text);
		}
		probedex_close(handle);
	}
	return number;
}

int main(int argc, char **argv)
{
	plan.for_good = getenv("FOR_GOOD");
	if (argc > 1 && strncmp(argv[1], "add ", 4) != 0)
		printf("%ld: open\n", exhaust_opening(argv[1]));
	for (int i = 1; i < argc; i++)
		printf("%ld: %s\n", exhaust_question(argv[i], 0), argv[i]);
	if (argc > 1 && strncmp(argv[1], "add ", 4) != 0)
		printf("%ld: again\n", exhaust_question(argv[1], 1));
	return argc < 2;
}
