#include "indexer/packages/scratch.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <glib.h>
#include <sys/file.h>
#include <unistd.h>

#include "indexer/packages/package.h"
#include "schema/base/text.h"

#define SCRATCH_PREFIX "probedex-index."

const char *scratch_parent(void)
{
	const char *chosen = getenv("TMPDIR");

	return chosen && *chosen ? chosen : "/var/tmp";
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	remove(path);
	return 0;
}

static void remove_tree(const char *path)
{
	enum { OPEN_DIRECTORIES = 16 };

	nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* A run locks its directory, and then marks it. So one with the mark and no lock has no run. */
static void remove_leftovers(struct arena *arena)
{
	g_autoptr(GDir) parent = g_dir_open(scratch_parent(), 0, NULL);
	struct stat status;

	for (const char *name; parent && (name = g_dir_read_name(parent));) {
		if (!starts_with(name, SCRATCH_PREFIX))
			continue;

		const char *path = arena_printf(arena, "%s/%s", scratch_parent(), name);
		int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

		if (fd < 0)
			continue;
		if (fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
		    faccessat(fd, ".scratch", F_OK, 0) == 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
			remove_tree(path);
		close(fd);
	}
}

static bool scratch_make(struct scratch *scratch, struct arena *arena, struct error *error)
{
	char *path = arena_printf(arena, "%s/" SCRATCH_PREFIX "XXXXXX", scratch_parent());

	remove_leftovers(arena);

	/* libarchive writes through no link, so the path must have none. */
	scratch->path = mkdtemp(path) ? realpath(path, NULL) : NULL;
	if (!scratch->path)
		return fail(error, ERROR_OUTPUT,
			    "cannot unpack into %s: %m; name another directory in TMPDIR",
			    scratch_parent());
	scratch->lock = open(scratch->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	flock(scratch->lock, LOCK_EX);
	mkdir(arena_join(arena, scratch->path, "/.scratch"), 0700);
	return true;
}

const char *scratch_directory(struct scratch *scratch, const char *name, struct arena *arena,
			      struct error *error)
{
	if (!scratch->path && !scratch_make(scratch, arena, error))
		return NULL;

	const char *path = arena_printf(arena, "%s/%s", scratch->path, name);

	if (g_mkdir_with_parents(path, 0700) == 0)
		return path;
	error_set(error, ERROR_OUTPUT, "cannot create %s: %m; name another directory in TMPDIR",
		  path);
	return NULL;
}

void scratch_remove(struct scratch *scratch)
{
	if (!scratch->path)
		return;
	remove_tree(scratch->path);
	close(scratch->lock);
	free(scratch->path);
	scratch->path = NULL;
}

/* A .. after a name could follow a link, so a target may have them only at its start. */
static bool link_stays_inside(const char *name, const char *target)
{
	g_autofree char *plain = g_canonicalize_filename(name, "/");
	const char *slash = plain;

	for (; starts_with(target, "../"); target += strlen("../"))
		if (!(slash = strchr(slash + 1, '/')))
			return false;
	return *target != '/' && package_inner_name(target);
}

static bool is_safe(const struct package *package)
{
	const char *hard = archive_entry_hardlink(package->entry),
		   *target = archive_entry_symlink(package->entry);

	if (hard)
		return package_inner_name(hard);
	if (archive_entry_filetype(package->entry) == AE_IFLNK)
		return target && link_stays_inside(package->name, target);
	return archive_entry_filetype(package->entry) == AE_IFREG;
}

/* A second name for a link could be at another depth, from which that leads out. */
static bool is_plain_file(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool write_entry(struct package *package, struct archive *disk, const char *directory,
			struct error *error)
{
	struct archive_entry *entry = package->entry;
	const char *hard = archive_entry_hardlink(entry);
	g_autofree char *path = g_build_filename(directory, package->name, NULL);
	g_autofree char *first_name =
		hard ? g_build_filename(directory, package_inner_name(hard), NULL) : NULL;

	if (hard && !is_plain_file(first_name))
		return true;
	archive_entry_copy_pathname(entry, path);
	if (hard)
		archive_entry_copy_hardlink(entry, first_name);
	archive_entry_set_perm(entry, 0600);
	if (archive_read_extract2(package_reader(package), entry, disk) == ARCHIVE_OK)
		return true;

	const char *cause = archive_error_string(package_reader(package));

	return fail(error, ERROR_INPUT,
		    "cannot unpack %s: %s: %s; check the package, and the room in TMPDIR",
		    package->path, path, cause ? cause : "it is cut short");
}

bool scratch_unpack(const char *path, const char *directory, file_test *is_wanted, void *context,
		    struct error *error)
{
	struct package package = { 0 };
	DEFER(package_close, &package);
	struct archive *disk = allocated(archive_write_disk_new());
	DEFER(archive_write_free, disk);
	bool ok = package_open(&package, path, error);

	archive_write_disk_set_options(disk, ARCHIVE_EXTRACT_SECURE_SYMLINKS |
						     ARCHIVE_EXTRACT_SECURE_NODOTDOT);
	while (ok && (ok = package_next(&package, error)) && package.entry) {
		if (!is_safe(&package))
			continue;
		if (archive_entry_size(package.entry) &&
		    fnmatch("usr/src/linux-source-*.tar.*", package.name, 0) == 0)
			ok = package_enter(&package, error);
		else if (is_wanted(context, package.name))
			ok = write_entry(&package, disk, directory, error);
	}
	return ok;
}
