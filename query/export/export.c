#include "query/export/export.h"

#include <errno.h>
#include <fnmatch.h>
#include <libelf.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "query/export/elf_file.h"
#include "schema/base/file.h"
#include "schema/base/partial.h"
#include "schema/base/text.h"

/* What ends the stamp of a file that has the kernel's code. */
#define WITH_CODE " with code"

static bool add_matching(struct question *question, const char *pattern, export_subjects *subjects)
{
	bool has_matched = false;

	vec_each (store, &question->indexes->stores) {
		for (uint32_t i = 0; i < store_build(*store)->objects && question_intact(question);
		     i++) {
			bool is_new = true;

			if (store_is_replaced(*store, i) ||
			    fnmatch(pattern, store_module(*store, i)->object.name, 0) != 0)
				continue;
			has_matched = true;
			vec_each (subject, subjects)
				is_new &= subject->store != *store || subject->object != i;
			if (is_new)
				vec_push(question->arena, subjects,
					 (struct export_subject){ *store, i });
		}
	}
	return has_matched;
}

bool export_choose(struct question *question, export_subjects *subjects)
{
	const char *wanted = question->options.module ? question->options.module : "*";

	*subjects = (export_subjects){ 0 };
	add_matching(question, "vmlinux", subjects);
	for (char *rest = arena_strdup(question->arena, wanted), *word;
	     (word = strsep(&rest, ",\n"));) {
		const char *pattern =
			module_name(question->arena, text_trimmed(question->arena, word));

		if (*pattern && !add_matching(question, pattern, subjects))
			return fail(
				question->error, ERROR_NOT_FOUND,
				"no module of the index matches '%s'; probedex --complete module= lists them",
				pattern);
	}
	return subjects->count || fail(question->error, ERROR_USAGE, "-m names no module");
}

/* A module's last unit is NAME.mod.c, which the kernel's build makes beside NAME.ko. */
static const char *place_of_module(const struct module *module, struct arena *arena)
{
	for (uint32_t i = module->object.units; i-- && module->object.units - i < 4;) {
		const char *unit = store_path_of(module->store, store_unit(module, i)->file);

		if (!ends_with(unit, ".mod.c"))
			continue;

		const char *path = arena_printf(arena, "%.*s.ko",
						(int)(strlen(unit) - strlen(".mod.c")), unit);

		if (text_is(module_name(arena, path), module->object.name))
			return arena_join(arena, strchr(path, '/') ? "kernel/" : "extra/", path);
	}
	return arena_printf(arena, "extra/%s.ko", module->object.name);
}

/* A build whose release is not known goes by its id. */
static const char *release_of(const struct module *module, struct arena *arena)
{
	const char *release = store_build(module->store)->release;

	return *release ? release
			: arena_join(arena, "0-",
				     bytes_hex(arena,
					       store_module(module->store, 0)->object.build_id));
}

/* Gives the file's path within the directory, or NULL. */
static const char *place_of_object(struct question *question, const struct module *module)
{
	struct arena *arena = question->arena;
	const char *release = release_of(module, arena);
	const char *place = is_vmlinux(module) ? arena_join(arena, "boot/vmlinux-", release)
					       : arena_printf(arena, "lib/modules/%s/%s", release,
							      place_of_module(module, arena));

	if (path_is_contained(place) && !strchr(release, '/') && *release != '.')
		return place;
	error_set(
		question->error, ERROR_BAD_INDEX,
		"%s would have a file written to %s, which no kernel's is; index the kernel again",
		store_path(module->store), place);
	return NULL;
}

static bool make_parent(const char *path, struct error *error)
{
	g_autofree char *parent = g_path_get_dirname(path);

	return g_mkdir_with_parents(parent, 0755) == 0 ||
	       fail(error, ERROR_OUTPUT, "cannot create %s: %m; choose another directory", parent);
}

/* Either path may pass through a link to a directory, as lib does on Fedora. */
static const char *way_to(const char *from_directory, const char *file, struct arena *arena)
{
	g_autofree char *from = realpath(from_directory, NULL);
	g_autofree char *to = realpath(file, NULL);
	const char *way = "";

	if (!from || !to)
		return file;
	for (size_t length = strlen(from);
	     length > 1 && (strncmp(from, to, length) != 0 || to[length] != '/');
	     length = strlen(from)) {
		*strrchr(from, '/') = '\0';
		way = arena_join(arena, way, "../");
	}
	return arena_join(arena, way, to + (strlen(from) > 1 ? strlen(from) : 0) + 1);
}

/* Whatever has the link's name already is left there. */
static bool add_link(struct question *question, const char *link, const char *file)
{
	g_autofree char *parent = g_path_get_dirname(link);

	return make_parent(link, question->error) &&
	       (symlink(way_to(parent, file, question->arena), link) == 0 || errno == EEXIST ||
		fail(question->error, ERROR_OUTPUT,
		     "cannot create %s: %m; choose another directory", link));
}

static const char *link_of_build(const char *directory, struct bytes build_id, struct arena *arena)
{
	const char *id = bytes_hex(arena, build_id);

	return build_id.size > 1
		       ? arena_printf(arena, "%s/.build-id/%.2s/%s.debug", directory, id, id + 2)
		       : NULL;
}

static bool add_links(struct question *question, const char *directory, const struct module *module,
		      const char *file)
{
	struct arena *arena = question->arena;
	const char *by_id = link_of_build(directory, module->object.build_id, arena);

	if (by_id && !add_link(question, by_id, file))
		return false;
	return !is_vmlinux(module) ||
	       (add_link(question,
			 arena_printf(arena, "%s/lib/modules/%s/vmlinux", directory,
				      release_of(module, arena)),
			 file) &&
		add_link(question, arena_printf(arena, "%s/%s", directory, path_base(file)), file));
}

static const char *source_directory(const struct question *question)
{
	return question->options.source_dir ? question->options.source_dir : ".";
}

/* It stands for all that decides the file's bytes, but for the code. */
static const char *stamp_of(struct question *question, struct store *store)
{
	const char *directory = source_directory(question);

	return arena_printf(question->arena, "probedex " PROBEDEX_VERSION " from %s in %016llx",
			    store_digest(store, question->arena),
			    (unsigned long long)XXH3_64bits(directory, strlen(directory)));
}

static void warn_of_lacks(struct question *question, const struct module *module)
{
	if (!store_object_detail(module))
		question_warn(
			question,
			"%s is an index of probedex 1.0, which has no unwind rules. Backtraces will need the kernel's ORC tables or frame pointers, and will lack most local variables. Alignments, variadic functions and a module's unused types are missing too. Index the kernel again for those",
			store_path(module->store));
}

/* Without the code, all tools but crash can use the file. */
static bool find_code(struct question *question, const struct export_options *options,
		      const struct module *module, struct arena *arena, section_contents *contents)
{
	if (!is_vmlinux(module) || options->is_without_code)
		return true;
	if (options->image)
		return boot_image_read(options->image, module, arena, contents, question->error);
	if (!boot_image_find(options->root, module, arena, contents, question->error))
		question_warn(
			question,
			"vmlinux gets no code or data, so gdb needs a dump to read those, and crash will refuse it: %s; give the image with --image",
			question->error->message);
	return true;
}

struct job {
	struct question *question;
	const struct export_options *options;
	const struct module *module;
	const char *path, *stamp;
	struct arena arena; /* for the file's content */
	section_contents contents;
	bool has_sought_code;
	struct existing_file existing;
};

static bool write_file(struct job *job, struct partial *partial)
{
	struct question *question = job->question;
	struct output output;

	output_init(&output, job->module, &job->arena);
	DEFER(output_free, &output);
	debug_info_write(&output, source_directory(question), job->options->progress);
	frames_write(&output);
	if (!output_finish(&output))
		return fail(question->error, ERROR_LIMIT,
			    "%s would have a section of more than 2 GiB", job->path);
	if (!elf_file_write(partial->fd, &output, job->contents, job->stamp, question->error))
		return fail(question->error, question->error->code, "cannot write %s: %s",
			    job->path, question->error->message);
	return question_intact(question);
}

/* Sets the outcome to EXPORT_WRITTEN if the file has yet to be. */
static bool judge_existing(struct job *job, enum export_outcome *outcome)
{
	struct question *question = job->question;
	const struct export_options *options = job->options;
	const char *stamp_with_code = arena_join(question->arena, job->stamp, WITH_CODE);
	struct stat status;

	job->existing = elf_file_examine(job->path, question->arena);

	const char *stamp = job->existing.stamp;

	*outcome = EXPORT_KEPT;
	if (lstat(job->path, &status) == 0 && (!stamp || !S_ISREG(status.st_mode)))
		return (job->existing.build_id.size &&
			bytes_equal(job->existing.build_id, job->module->object.build_id)) ||
		       fail(question->error, ERROR_EXISTS,
			    "%s is in the way, and is no export or a damaged one; remove it or choose another directory",
			    job->path);
	*outcome = EXPORT_CURRENT;
	if (stamp && text_is(stamp, stamp_with_code) && !options->image &&
	    !options->is_without_code)
		return true;
	if (!job->has_sought_code &&
	    !find_code(question, options, job->module, &job->arena, &job->contents))
		return false;
	job->has_sought_code = true;
	if (!stamp || !text_is(stamp, job->contents.count ? stamp_with_code : job->stamp))
		*outcome = EXPORT_WRITTEN;
	return true;
}

/* Another build of the release had this name, and its link must not lead to the new file. */
static void remove_stale_link(const struct job *job)
{
	const char *link = link_of_build(job->options->directory, job->existing.build_id,
					 job->question->arena);
	struct stat itself, target, file;

	if (link && !bytes_equal(job->existing.build_id, job->module->object.build_id) &&
	    lstat(link, &itself) == 0 && S_ISLNK(itself.st_mode) && stat(link, &target) == 0 &&
	    stat(job->path, &file) == 0 && target.st_ino == file.st_ino)
		unlink(link);
}

/* What is there is judged again under the lock, so two runs at once write a file once. */
static bool place_file(struct job *job, enum export_outcome *outcome)
{
	struct error *error = job->question->error;
	struct partial partial = PARTIAL_CLOSED;
	DEFER(partial_end, &partial);

	if (!judge_existing(job, outcome))
		return false;
	if (*outcome == EXPORT_WRITTEN &&
	    !(make_parent(job->path, error) &&
	      partial_begin(&partial, job->path, PARTIAL_WAITS, error) &&
	      judge_existing(job, outcome)))
		return false;
	if (*outcome != EXPORT_WRITTEN)
		return true;
	if (job->contents.count)
		job->stamp = arena_join(job->question->arena, job->stamp, WITH_CODE);
	if (!write_file(job, &partial))
		return false;
	remove_stale_link(job);
	return partial_commit(&partial, error);
}

bool export_object(struct question *question, const struct export_options *options,
		   struct export_subject subject, struct exported *exported)
{
	struct arena *arena = question->arena;
	const struct module *module = store_module(subject.store, subject.object);
	const char *place = place_of_object(question, module);
	struct job job = { .question = question,
			   .options = options,
			   .module = module,
			   .stamp = stamp_of(question, subject.store) };
	struct stat status;

	if (!place || !question_intact(question))
		return false;
	elf_version(EV_CURRENT);
	arena_init_large(&job.arena);
	DEFER(arena_free, &job.arena);
	job.path = arena_printf(arena, "%s/%s", options->directory, place);
	*exported = (struct exported){ .name = arena_strdup(arena, module->object.name),
				       .build_id = bytes_hex(arena, module->object.build_id),
				       .path = job.path };
	warn_of_lacks(question, module);
	if (!place_file(&job, &exported->outcome) ||
	    !add_links(question, options->directory, module, job.path))
		return false;
	exported->size = stat(job.path, &status) == 0 ? (uint64_t)status.st_size : 0;
	return true;
}
