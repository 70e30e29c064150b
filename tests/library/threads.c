/*
 * threads QUESTION...: eight threads, each with handles of its own, must all get the same answers.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tests/library/asking.h"

enum { THREADS = 8, HANDLES = 3, ROUNDS = 3 };

static void *ask_all(void *questions)
{
	char *answers;
	size_t size;
	FILE *out = open_memstream(&answers, &size);

	for (int i = 0; i < HANDLES; i++) {
		struct probedex *handle;

		if (open_as_told(&handle))
			abort();
		for (int round = 0; round < ROUNDS; round++)
			for (char **question = questions; *question; question++)
				ask(handle, *question, out);
		probedex_close(handle);
	}
	fclose(out);
	return answers;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	char *answers[THREADS];
	int differing = 0;

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, ask_all, argv + 1);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], (void **)&answers[i]);

	char *alone = ask_all(argv + 1);

	for (int i = 0; i < THREADS; i++) {
		differing += strcmp(answers[i], alone) != 0;
		free(answers[i]);
	}
	fputs(alone, stdout);
	free(alone);
	return argc < 2 || differing;
}
