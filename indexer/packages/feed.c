#include "indexer/packages/feed.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "indexer/packages/package.h"
#include "indexer/packages/scratch.h"
#include "schema/base/text.h"
#include "schema/format.h"

/* Files wait in memory, but for one at a time that is too large for that. */
enum { MOST_HELD = 256 << 20, MOST_FILES = 256, GROUP_SIZE = MOST_HELD / 4, LARGE = MOST_HELD / 2 };

struct unpacked {
	char *name;
	int fd;
	uint64_t size;
};

struct feed {
	const char *path;
	GThread *thread;

	GMutex lock; /* for these: */
	GCond changed;
	GQueue waiting;
	uint64_t held;
	uint32_t files, progress;
	bool has_large, is_stopped;
	enum feed_result end; /* FEED_OBJECTS until the thread has ended */
	struct error error;

	GQueue in_use;
	GHashTable *seen; /* the names and identities of the objects so far */
	const struct survey *previous;
};

static void unpacked_free(gpointer data)
{
	struct unpacked *file = data;

	close(file->fd);
	g_free(file->name);
	g_free(file);
}

static bool has_room(const struct feed *feed, uint64_t size)
{
	if (size >= LARGE)
		return !feed->has_large;
	return feed->held + size <= MOST_HELD && feed->files < MOST_FILES;
}

/* False if the reader has stopped. */
static bool take_room(struct feed *feed, uint64_t size)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);

	while (!feed->is_stopped && !has_room(feed, size))
		g_cond_wait(&feed->changed, &feed->lock);
	feed->files++;
	if (size >= LARGE)
		feed->has_large = true;
	else
		feed->held += size;
	return !feed->is_stopped;
}

static enum feed_result unpack_file(struct feed *feed, struct package *package)
{
	uint64_t size = (uint64_t)archive_entry_size(package->entry);

	if (!take_room(feed, size))
		return FEED_UNFIT;

	int fd = size >= LARGE ? open(scratch_parent(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)
			       : memfd_create("unpacked", MFD_CLOEXEC);

	if (fd < 0)
		return FEED_UNFIT;

	struct unpacked *file = g_new(struct unpacked, 1);

	*file = (struct unpacked){ g_build_filename(feed->path, package->name, NULL), fd, size };
	if (!package_copy(package, fd, &feed->error)) {
		unpacked_free(file);
		return FEED_FAILED;
	}
	g_mutex_lock(&feed->lock);
	g_queue_push_tail(&feed->waiting, file);
	feed->progress = package_progress(package);
	g_cond_broadcast(&feed->changed);
	g_mutex_unlock(&feed->lock);
	return FEED_OBJECTS;
}

static bool is_object_path(const char *path)
{
	return is_kernel_path(path) || is_module_name(path);
}

/* A link to an object adds nothing, and a kernel outside /usr/lib/debug may have headers beside it.
 */
static bool stands_alone(const struct package *package)
{
	const char *target = archive_entry_symlink(package->entry);

	if (target)
		return is_object_path(target);
	return archive_entry_filetype(package->entry) == AE_IFREG &&
	       archive_entry_nlink(package->entry) <= 1 &&
	       !archive_entry_hardlink(package->entry) &&
	       starts_with(package->name, "usr/lib/debug/");
}

struct reading {
	bool is_second;	 /* so vmlinux has been given */
	bool has_kernel; /* this reading has come past it */
	bool has_passed_module;
};

static enum feed_result read_package(struct feed *feed, struct reading *reading)
{
	struct package package = { 0 };
	DEFER(package_close, &package);
	enum feed_result result =
		package_open(&package, feed->path, &feed->error) ? FEED_OBJECTS : FEED_FAILED;

	while (result == FEED_OBJECTS) {
		if (!package_next(&package, &feed->error))
			return FEED_FAILED;
		if (!package.entry)
			return FEED_DONE;
		if (!is_object_path(package.name) ||
		    archive_entry_filetype(package.entry) == AE_IFDIR)
			continue;
		if (!stands_alone(&package))
			return FEED_UNFIT;
		if (archive_entry_symlink(package.entry))
			continue;

		bool is_kernel = is_kernel_path(package.name);

		if (is_kernel && reading->has_kernel)
			return FEED_UNFIT;
		reading->has_kernel |= is_kernel;
		reading->has_passed_module |= !reading->has_kernel;
		if (reading->is_second ? !is_kernel : is_kernel || !reading->has_passed_module)
			result = unpack_file(feed, &package);
	}
	return result;
}

static void *unpack_all(void *context)
{
	struct feed *feed = context;
	struct reading first = { 0 };
	enum feed_result end = read_package(feed, &first);

	if (end == FEED_DONE && !first.has_kernel)
		end = FEED_UNFIT;
	if (end == FEED_DONE && first.has_passed_module)
		end = read_package(feed, &(struct reading){ .is_second = true });
	g_mutex_lock(&feed->lock);
	feed->end = end;
	g_cond_broadcast(&feed->changed);
	g_mutex_unlock(&feed->lock);
	return NULL;
}

struct feed *feed_begin(const char *package)
{
	struct feed *feed = g_new0(struct feed, 1);

	feed->path = package;
	feed->seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_mutex_init(&feed->lock);
	g_cond_init(&feed->changed);
	feed->thread = g_thread_new("unpack", unpack_all, feed);
	return feed;
}

void feed_end(struct feed *feed)
{
	g_mutex_lock(&feed->lock);
	feed->is_stopped = true;
	g_cond_broadcast(&feed->changed);
	g_mutex_unlock(&feed->lock);
	g_thread_join(feed->thread);
	while (feed->waiting.length)
		unpacked_free(g_queue_pop_head(&feed->waiting));
	while (feed->in_use.length)
		unpacked_free(g_queue_pop_head(&feed->in_use));
	g_hash_table_destroy(feed->seen);
	g_cond_clear(&feed->changed);
	g_mutex_clear(&feed->lock);
	g_free(feed);
}

/* Drops the files that were in use, and takes some that are waiting. */
static enum feed_result take_group(struct feed *feed)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);

	for (struct unpacked *file; (file = g_queue_pop_head(&feed->in_use)); unpacked_free(file)) {
		feed->files--;
		if (file->size >= LARGE)
			feed->has_large = false;
		else
			feed->held -= file->size;
	}
	g_cond_broadcast(&feed->changed);
	while (!feed->waiting.length && feed->end == FEED_OBJECTS)
		g_cond_wait(&feed->changed, &feed->lock);
	if (feed->end == FEED_UNFIT || feed->end == FEED_FAILED || !feed->waiting.length)
		return feed->end;
	for (uint64_t size = 0; feed->waiting.length && size < GROUP_SIZE;) {
		struct unpacked *file = g_queue_pop_head(&feed->waiting);

		size += file->size;
		g_queue_push_tail(&feed->in_use, file);
	}
	return FEED_OBJECTS;
}

static bool is_next(struct feed *feed, const struct survey *survey)
{
	const struct survey *previous = feed->previous;

	feed->previous = survey;
	if (!survey->dwarf_size || !survey->has_symbols || !survey->build_id.size ||
	    survey->has_shared_dwarf || !*survey->name ||
	    !g_hash_table_add(feed->seen, (gpointer)survey->name) ||
	    !g_hash_table_add(feed->seen, (gpointer)survey->identity))
		return false;
	if (!previous)
		return !survey->module && survey->has_code;
	return survey->module && survey->arch == previous->arch &&
	       objects_order(previous, survey) < 0 &&
	       g_hash_table_size(feed->seen) / 2 <= MAX_OBJECTS;
}

enum feed_result feed_next(struct feed *feed, struct arena *arena, struct inputs *inputs,
			   struct error *error)
{
	enum feed_result result = take_group(feed);

	*inputs = (struct inputs){ 0 };
	if (result == FEED_FAILED)
		*error = feed->error;
	for (const GList *link = feed->in_use.head; link; link = link->next) {
		const struct unpacked *file = link->data;
		struct survey *survey = arena_new(arena, struct survey);

		if (!survey_file(arena_printf(arena, "/proc/self/fd/%d", file->fd), arena, survey,
				 error) ||
		    !is_next(feed, survey))
			return FEED_UNFIT;
		survey->path = arena_strdup(arena, file->name);
		vec_push(arena, &inputs->objects, (struct input){ survey, survey });
	}
	return result;
}

uint32_t feed_progress(struct feed *feed)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&feed->lock);

	return feed->progress;
}
