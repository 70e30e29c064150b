#include "query/fetch/misses.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "schema/base/file.h"
#include "schema/base/partial.h"
#include "schema/base/text.h"

enum { MINUTES_REMEMBERED = 5 };

/* A miss is a file that has the name of the error's code, a blank, and the message. */
static const char *path_of(const char *directory, struct bytes question, struct arena *arena)
{
	return arena_printf(arena, "%s/misses/%016" PRIx64, directory,
			    (uint64_t)XXH3_64bits(question.at, question.size));
}

static bool is_recent(const struct stat *status)
{
	return llabs((long long)(time(NULL) - status->st_mtime)) < MINUTES_REMEMBERED * 60LL;
}

bool miss_recall(const char *directory, struct bytes question, struct arena *arena,
		 struct error *error)
{
	const char *path = path_of(directory, question, arena);
	const char *text = (const char *)file_read(path, 2 * sizeof(error->message), arena).at;
	struct stat status;

	if (!text || !strchr(text, ' ') || stat(path, &status) != 0 || !is_recent(&status))
		return false;
	error_set(error,
		  starts_with(text, error_code_name(ERROR_BAD_INDEX)) ? ERROR_BAD_INDEX
								      : ERROR_NO_INDEX,
		  "%s, as of the last %d minutes; probedex --fetch asks again",
		  strchr(text, ' ') + 1, MINUTES_REMEMBERED);
	return true;
}

static void forget_old_misses(const char *directory, struct arena *arena)
{
	DIR *misses = opendir(directory);
	struct stat status;

	if (!misses)
		return;
	DEFER(closedir, misses);
	for (const struct dirent *entry; (entry = readdir(misses));) {
		const char *path = arena_printf(arena, "%s/%s", directory, entry->d_name);

		if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && !is_recent(&status))
			unlink(path);
	}
}

void miss_remember(const char *directory, struct bytes question, struct arena *arena,
		   const struct error *error)
{
	const char *misses = arena_join(arena, directory, "/misses");
	struct partial partial = PARTIAL_CLOSED;
	DEFER(partial_end, &partial);
	struct error ignored;

	mkdir(misses, 0755);
	forget_old_misses(misses, arena);
	if (partial_begin(&partial, path_of(directory, question, arena), PARTIAL_FAILS_IF_BUSY,
			  &ignored) &&
	    dprintf(partial.fd, "%s %s", error_code_name(error->code), error->message) > 0)
		partial_commit(&partial, &ignored);
}
