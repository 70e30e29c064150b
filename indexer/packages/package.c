#include "indexer/packages/package.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "schema/base/text.h"

/* A kernel's packages unpack to at most ten times their size. */
enum { MOST_GROWTH = 100, LEAST_ROOM = 256 << 20, MOST_ENTRIES = 1 << 20, READ_SIZE = 1 << 18 };

/* A .rpm starts with a lead, which has its name here. */
enum { LEAD_NAME = 10, LEAD_NAME_SIZE = 66 };

static void read_start(const char *path, char *start, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (pread(fd, start, size, 0) < 0)
		*start = '\0';
	close(fd);
}

enum package_kind package_kind(const char *path)
{
	static const char *const endings[] = { ".tar", ".tar.gz",  ".tgz",     ".tar.xz",
					       ".txz", ".tar.zst", ".tar.bz2", ".tar.lz4" };
	char start[16] = { 0 };

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return NOT_A_PACKAGE;
	read_start(path, start, sizeof(start));
	if (!memcmp(start, "!<arch>\ndebian", 14) || ends_with(path, ".deb") ||
	    ends_with(path, ".ddeb"))
		return PACKAGE_DEB;
	if (!memcmp(start, "\xed\xab\xee\xdb", 4) || ends_with(path, ".rpm"))
		return PACKAGE_RPM;
	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (ends_with(path, endings[i]))
			return PACKAGE_TAR;
	return NOT_A_PACKAGE;
}

struct archive *package_reader(const struct package *package)
{
	return package->depth ? package->layers[package->depth - 1].entries : package->file;
}

static bool fail_to_read(const struct package *package, struct error *error)
{
	const char *cause = archive_error_string(package_reader(package));

	return fail(error, ERROR_INPUT, "cannot unpack %s: %s; download or copy it again",
		    package->path, cause ? cause : "it is cut short");
}

bool package_enter(struct package *package, struct error *error)
{
	if (package->depth == MAX_LAYERS)
		return fail(error, ERROR_INPUT,
			    "%s has archives within archives without end; give a kernel's package",
			    package->path);

	struct archive *outer = package_reader(package);

	return layer_open(&package->layers[package->depth++], outer) ||
	       fail_to_read(package, error);
}

const char *package_inner_name(const char *name)
{
	while (*name == '/' || starts_with(name, "./"))
		name += *name == '/' ? 1 : 2;
	if (text_is(name, "..") || starts_with(name, "../") || strstr(name, "/../") ||
	    ends_with(name, "/.."))
		return NULL;
	return name;
}

static bool admit_entry(struct package *package, struct error *error)
{
	const char *name = archive_entry_pathname(package->entry);
	uint64_t size = (uint64_t)archive_entry_size(package->entry);

	package->name = package_inner_name(name ? name : "");
	if (!package->name)
		return fail(
			error, ERROR_INPUT,
			"%s has the file %s, which would be outside it; do not trust this package",
			package->path, name);
	if (size > package->room || ++package->entries > MOST_ENTRIES)
		return fail(
			error, ERROR_LIMIT,
			"%s unpacks to more than %d times its size, or to more than %d files; if you trust it, unpack it and give the directory",
			package->path, MOST_GROWTH, MOST_ENTRIES);
	package->room -= size;
	return true;
}

bool package_next(struct package *package, struct error *error)
{
	int status;

	while ((status = archive_read_next_header(package_reader(package), &package->entry)) ==
	       ARCHIVE_EOF) {
		package->entry = NULL;
		if (!layer_check_end(&package->layers[package->depth - 1], package->room))
			return fail_to_read(package, error);
		if (package->depth == package->outer + 1)
			return true;
		layer_close(&package->layers[--package->depth]);
	}

	/* A warning is about a name that this locale cannot show. */
	return status == ARCHIVE_OK || status == ARCHIVE_WARN ? admit_entry(package, error)
							      : fail_to_read(package, error);
}

/* A .deb is an archive of two archives, `control` and `data`. */
static bool open_part(struct package *package, const char *path, const char *part,
		      struct error *error)
{
	struct stat status;

	*package = (struct package){ .path = path };
	if (stat(path, &status) != 0 || access(path, R_OK) != 0)
		return fail(error, ERROR_INPUT, "cannot open %s: %m", path);
	package->size = (uint64_t)status.st_size;
	package->room = MAX(package->size * MOST_GROWTH, LEAST_ROOM);
	package->file = allocated(archive_read_new());
	archive_read_support_filter_rpm(package->file);
	archive_read_support_format_raw(package->file);
	if (archive_read_open_filename(package->file, path, READ_SIZE) != ARCHIVE_OK ||
	    archive_read_next_header(package->file, &package->entry) != ARCHIVE_OK)
		return fail_to_read(package, error);
	if (!package_enter(package, error))
		return false;
	if (package_kind(path) != PACKAGE_DEB)
		return true;
	do {
		if (!package_next(package, error))
			return false;
	} while (package->entry && !starts_with(package->name, part));
	if (!package->entry)
		return fail(error, ERROR_INPUT,
			    "cannot unpack %s: it has no %s; download or copy it again", path,
			    part);
	package->outer = 1;
	return package_enter(package, error);
}

bool package_open(struct package *package, const char *path, struct error *error)
{
	return open_part(package, path, "data.tar", error);
}

void package_close(struct package *package)
{
	while (package->depth)
		layer_close(&package->layers[--package->depth]);
	archive_read_free(package->file);
	package->file = NULL;
}

bool package_copy(struct package *package, int fd, struct error *error)
{
	if (archive_read_data_into_fd(package_reader(package), fd) == ARCHIVE_OK)
		return true;

	int cause = archive_errno(package_reader(package));

	if (cause != ENOSPC && cause != EDQUOT && cause != EFBIG)
		return fail_to_read(package, error);
	return fail(error, ERROR_OUTPUT,
		    "cannot unpack %s of %s: %s; make room, or name another directory in TMPDIR",
		    package->name, package->path, strerror(cause));
}

uint32_t package_progress(const struct package *package)
{
	return (uint32_t)((uint64_t)archive_filter_bytes(package->file, -1) * 100 /
			  MAX(package->size, 1));
}

static const char *name_of_deb(const char *path, struct arena *arena)
{
	struct package package = { 0 };
	DEFER(package_close, &package);
	char control[4096] = "\n";
	struct error ignored;
	bool ok = open_part(&package, path, "control.tar", &ignored);

	while (ok && (ok = package_next(&package, &ignored) && package.entry) &&
	       !text_is(package.name, "control"))
		continue;
	if (ok)
		archive_read_data(package_reader(&package), control + 1, sizeof(control) - 2);

	const char *field = strstr(control, "\nPackage: ");
	const char *name = field ? field + strlen("\nPackage: ") : "";

	return arena_strndup(arena, name, strcspn(name, "\n"));
}

const char *package_name(const char *path, struct arena *arena)
{
	char lead[LEAD_NAME + LEAD_NAME_SIZE + 1] = { 0 };

	if (package_kind(path) == PACKAGE_DEB)
		return name_of_deb(path, arena);
	if (package_kind(path) == PACKAGE_TAR)
		return path_base(path);
	if (package_kind(path) == PACKAGE_RPM)
		read_start(path, lead, sizeof(lead) - 1);
	return arena_strdup(arena, lead + LEAD_NAME);
}
