#include "schema/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "schema/base/text.h"

enum { READ_SIZE = 4096 };

static struct bytes read_all(int fd, size_t limit, struct arena *arena)
{
	struct buffer content = { .arena = arena };
	struct stat status;
	ssize_t got = 1;

	errno = EINVAL;
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
		return (struct bytes){ 0 };
	errno = EFBIG;
	if ((uint64_t)status.st_size > limit)
		return (struct bytes){ 0 };
	buffer_reserve(&content, (size_t)status.st_size + READ_SIZE);
	while (got > 0 && content.size <= limit) {
		uint8_t *room = buffer_reserve(&content, READ_SIZE);

		got = read(fd, room, content.capacity - content.size - 1);
		content.size += got > 0 ? (size_t)got : 0;
	}
	if (got)
		return (struct bytes){ 0 };
	content.at[content.size] = '\0';
	return buffer_bytes(&content);
}

void close_file(const int *fd)
{
	close(*fd);
}

struct bytes file_read(const char *path, size_t limit, struct arena *arena)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0) {
		check_errno_for_shortage();
		return (struct bytes){ 0 };
	}

	DEFER(close_file, &fd);

	return read_all(fd, limit, arena);
}

bool directory_make(const char *path, struct arena *arena)
{
	for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));)
		mkdir(arena_strndup(arena, path, (size_t)(slash - path)), 0755);
	return mkdir(path, 0755) == 0 || errno == EEXIST;
}

string_vec paths_matching(const char *pattern, struct arena *arena)
{
	string_vec paths = { 0 };
	glob_t found = { 0 };
	DEFER(globfree, &found);

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		vec_push(arena, &paths, arena_strdup(arena, found.gl_pathv[i]));
	return paths;
}

bool path_is_contained(const char *path)
{
	return *path != '/' && !starts_with(path, "../") && !strstr(path, "/../");
}
