#include "schema/base/partial.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "schema/base/rescue.h"

/* The run that had the lock may have renamed or removed the file before it let go. */
static bool has_name(const struct stat *held, const char *path)
{
	struct stat named;

	return lstat(path, &named) == 0 && held->st_ino == named.st_ino;
}

static bool take(struct partial *partial, int fd, const struct stat *held, struct error *error)
{
	if (!S_ISREG(held->st_mode) || held->st_uid != geteuid() || held->st_nlink != 1) {
		close(fd);
		return fail(error, ERROR_OUTPUT, "%s is in the way and is not ours; remove it",
			    partial->partial_path);
	}
	partial->fd = fd;
	return ftruncate(fd, 0) == 0 ||
	       fail(error, ERROR_OUTPUT, "cannot empty %s: %m", partial->partial_path);
}

bool partial_begin(struct partial *partial, const char *path, enum partial_patience patience,
		   struct error *error)
{
	*partial = (struct partial){ .path = path, .fd = -1 };
	if (asprintf(&partial->partial_path, "%s.partial", path) < 0) {
		partial->partial_path = NULL;
		out_of_memory();
	}
	for (;;) {
		int fd = open(partial->partial_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
			      0644);
		struct stat held;

		if (fd < 0)
			return fail(error, ERROR_OUTPUT,
				    "cannot create %s: %m; choose another place",
				    partial->partial_path);

		bool is_locked =
			flock(fd, patience == PARTIAL_WAITS ? LOCK_EX : LOCK_EX | LOCK_NB) == 0 &&
			fstat(fd, &held) == 0;

		if (is_locked && has_name(&held, partial->partial_path))
			return take(partial, fd, &held, error);
		close(fd);
		if (patience != PARTIAL_WAITS)
			return fail(error, ERROR_OUTPUT,
				    "another run is writing %s; wait for it to end", path);
		if (!is_locked)
			return fail(error, ERROR_OUTPUT, "cannot lock %s: %m; choose another place",
				    partial->partial_path);
	}
}

bool partial_commit(struct partial *partial, struct error *error)
{
	if (fsync(partial->fd) != 0 || rename(partial->partial_path, partial->path) != 0)
		return fail(error, ERROR_OUTPUT, "cannot write %s: %m", partial->path);
	close(partial->fd);
	partial->fd = -1;
	return true;
}

void partial_end(struct partial *partial)
{
	if (partial->fd >= 0) {
		unlink(partial->partial_path);
		close(partial->fd);
	}
	free(partial->partial_path);
	*partial = PARTIAL_CLOSED;
}
