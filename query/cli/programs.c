#include "query/cli/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "schema/base/text.h"

/* Gives the path of that program beside this one, or else its bare name, for execvp(). */
static const char *program_path(const char *name, struct arena *arena)
{
	char own[PATH_MAX];

	if (!realpath("/proc/self/exe", own))
		return name;

	const char *sibling = arena_printf(arena, "%.*s%s", (int)(path_base(own) - own), own, name);

	return access(sibling, X_OK) == 0 ? sibling : name;
}

bool program_index(const char *path, const void *options, struct question *question)
{
	bool quiet = ((const struct options *)options)->quiet;
	struct error *error = question->error;
	const char *arguments[] = { program_path("probedex-index", question->arena),
				    quiet ? "-qu" : "-u", "--", path, NULL };
	int lock = open(path, O_RDONLY | O_CLOEXEC), status = 0;
	pid_t child;

	/* When several runs start at once, the first builds the index and the others find it. */
	flock(lock, LOCK_EX);
	errno = posix_spawnp(&child, *arguments, NULL, NULL, (char *const *)arguments, environ);

	bool ran = !errno && waitpid(child, &status, 0) == child;

	if (!ran)
		error_set(
			error, ERROR_NO_INDEX,
			"%s has no index yet, and probedex-index cannot be run (%m); install the indexer, or give an index with -i",
			path);
	close(lock);
	return ran && (!status || fail(error, ERROR_NO_INDEX, "%s could not be indexed", path));
}

static void close_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

/* Gives the program's standard output, or NULL with errno set. */
static FILE *start_reading(const char *const *arguments, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return NULL;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	int failure =
		posix_spawnp(child, *arguments, &actions, NULL, (char *const *)arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (!failure)
		return allocated(fdopen(ends[0], "r"));
	close(ends[0]);
	errno = failure;
	return NULL;
}

bool program_fetch(const void *context, struct fetch_request request, struct question *question)
{
	const struct options *options = context;
	struct arena *arena = question->arena;
	const char *arguments[] = { program_path("probedex-fetch", arena),
				    arena_printf(arena, "%d", request.kind), request.name,
				    arena_join(arena, options->command == COMMAND_FETCH ? "f" : "",
					       options->quiet ? "" : "p"),
				    NULL };
	char line[4 * sizeof(question->error->message) + 16];
	int status = 0;
	pid_t child = -1;
	FILE *said = start_reading(arguments, &child);
	DEFER(close_stream, &said);

	if (!said)
		return fail(question->error, ERROR_NO_INDEX,
			    "probedex-fetch cannot be run (%m); install it beside probedex");
	error_set(question->error, ERROR_NO_INDEX, "probedex-fetch ended before it was done");
	while (fgets(line, sizeof(line), said)) {
		char *message;
		long code = strtol(line, &message, 10);

		if (code)
			error_set(question->error, (enum error_code)code, "%s",
				  text_trimmed(arena, message));
		else
			question_warn(question, "%s", text_trimmed(arena, message));
	}
	return waitpid(child, &status, 0) == child && !status;
}

bool program_become(const char *name, char *const *argv, struct question *question)
{
	execvp(program_path(name, question->arena), argv);
	return fail(question->error, ERROR_UNSUPPORTED,
		    "cannot run %s (%m); build it, and install it beside probedex", name);
}
