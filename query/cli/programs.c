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

bool program_become(const char *name, char *const *argv, struct question *question)
{
	execvp(program_path(name, question->arena), argv);
	return fail(question->error, ERROR_UNSUPPORTED,
		    "cannot run %s (%m); build it, and install it beside probedex", name);
}
