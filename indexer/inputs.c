#include "indexer/inputs.h"

#include <fts.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "indexer/pipeline.h"
#include "schema/base/text.h"
#include "schema/format.h"

struct candidate {
	const char *path;
	bool named; /* on the command line, not found in a directory */
	bool readable;
	struct arena *arena; /* of the thread that surveys it, until it is taken in */
	struct survey survey;
	const char *problem;
};

struct search {
	struct arena *arena;
	struct inputs *inputs;
	VEC(struct candidate) candidates;
	VEC(const struct survey *) files;
};

const char *const packed_endings[] = { "", ".gz", ".xz", ".zst", NULL };

/* A path without the endings of compression and of a debug-only file. The caller frees it. */
static char *path_stem(const char *path)
{
	char *stem = g_strdup(path);

	for (const char *const *ending = packed_endings; *ending; ending++)
		if (ends_with(stem, *ending))
			stem[strlen(stem) - strlen(*ending)] = '\0';
	if (ends_with(stem, ".debug"))
		stem[strlen(stem) - strlen(".debug")] = '\0';
	return stem;
}

bool is_module_name(const char *name)
{
	g_autofree char *stem = path_stem(name);

	return ends_with(stem, ".ko");
}

/* A build tree has other vmlinux files: objects, scripts, and the boot image's unpacker. */
bool is_kernel_path(const char *path)
{
	g_autofree char *stem = path_stem(path);
	const char *name = path_base(stem);

	if (strstr(stem, "/boot/compressed/") ||
	    (strstr(stem, "/arch/") && ends_with(stem, "/boot/vmlinux")))
		return false;
	return text_is(name, "vmlinux") || text_is(name, "vmlinux.unstripped") ||
	       (starts_with(name, "vmlinux-") && g_ascii_isdigit(name[strlen("vmlinux-")]));
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Links to files are followed. Links to directories, such as a module tree's `build`, are not. */
static void walk(struct search *search, const char *directory)
{
	char *roots[] = { arena_strdup(search->arena, directory), NULL };
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
	struct stat status;

	for (FTSENT *entry; tree && (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			vec_push(search->arena, &search->inputs->problems,
				 arena_printf(search->arena, "cannot read %s: %s", entry->fts_path,
					      strerror(entry->fts_errno)));
		else if ((is_module_name(entry->fts_name) || is_kernel_path(entry->fts_path)) &&
			 stat(entry->fts_path, &status) == 0 && S_ISREG(status.st_mode))
			vec_push(search->arena, &search->candidates,
				 (struct candidate){
					 .path = arena_strdup(search->arena, entry->fts_path) });
	}
	if (tree)
		fts_close(tree);
}

static bool survey_candidate(void *context, uint32_t job, struct error *error)
{
	struct candidate *candidate = &((struct search *)context)->candidates.at[job];

	arena_init(candidate->arena = g_new(struct arena, 1));
	candidate->readable =
		survey_file(candidate->path, candidate->arena, &candidate->survey, error);
	if (!candidate->readable)
		candidate->problem = arena_strdup(candidate->arena, error->message);
	return true;
}

static const char *keep(struct search *search, const char *text)
{
	return text ? arena_strdup(search->arena, text) : NULL;
}

static bool take_in(void *context, uint32_t job, struct error *error)
{
	struct search *search = context;
	struct candidate *candidate = &search->candidates.at[job];
	struct survey *survey = &candidate->survey;

	(void)error;
	survey->build_id.at = arena_copy(search->arena, survey->build_id.at, survey->build_id.size);
	survey->identity = keep(search, survey->identity);
	survey->name = keep(search, survey->name);
	survey->place = keep(search, survey->place);
	survey->release = keep(search, survey->release);
	survey->debug_link = keep(search, survey->debug_link);
	candidate->problem = keep(search, candidate->problem);
	arena_free(candidate->arena);
	g_free(candidate->arena);
	return true;
}

/* One bad module does not stop a run; a bad kernel, or the only file given, does. */
static bool survey_all(struct search *search, uint32_t threads, struct error *error)
{
	struct pipeline pipeline = { .stages = { { survey_candidate, false }, { take_in, true } },
				     .context = search,
				     .jobs = search->candidates.count,
				     .threads = threads };

	pipeline_run(&pipeline, error);
	vec_each (candidate, &search->candidates) {
		bool spare = is_module_name(candidate->path) && search->candidates.count > 1 &&
			     (!candidate->named || access(candidate->path, F_OK) == 0);

		if (candidate->readable)
			vec_push(search->arena, &search->files, &candidate->survey);
		else if (spare)
			vec_push(search->arena, &search->inputs->problems, candidate->problem);
		else
			return fail(error, ERROR_INPUT, "%s", candidate->problem);
	}
	return true;
}

/* The places where debuggers look for the file that a debug link names. */
static const struct survey *follow_link(struct search *search, const struct survey *stripped)
{
	g_autofree char *real_path = realpath(stripped->path, NULL);
	g_autofree char *directory = g_path_get_dirname(real_path ? real_path : stripped->path);
	const char *places[][2] = { { "", "" }, { "", "/.debug" }, { "/usr/lib/debug", "" } };
	struct survey *twin = arena_new(search->arena, struct survey);
	struct error ignored;

	for (size_t i = 0; stripped->debug_link && i < COUNT_OF(places); i++) {
		const char *path = arena_printf(search->arena, "%s%s%s/%s", places[i][0], directory,
						places[i][1], stripped->debug_link);

		if (survey_file(path, search->arena, twin, &ignored) && twin->dwarf_size &&
		    survey_is_linked_twin(stripped, twin))
			return twin;
	}
	return NULL;
}

/*
 * The way back, from a debug-only vmlinux to its code. SUSE has
 * /usr/lib/debug/boot/vmlinux-RELEASE.debug for /boot/vmlinux-RELEASE.gz.
 */
static const struct survey *find_code(struct search *search, const struct survey *debug)
{
	static const char debug_root[] = "/usr/lib/debug/";
	g_autofree char *real_path = realpath(debug->path, NULL);
	g_autofree char *stem = path_stem(real_path ? real_path : debug->path);
	const char *root = g_strrstr(stem, debug_root);
	const char *places[] = { stem,
				 root ? arena_printf(search->arena, "%.*s/%s", (int)(root - stem),
						     stem, root + strlen(debug_root))
				      : NULL,
				 NULL };
	struct survey *twin = arena_new(search->arena, struct survey);
	struct error ignored;

	for (const char **place = places; *place; place++)
		for (const char *const *ending = packed_endings; *ending; ending++)
			if (survey_file(arena_join(search->arena, *place, *ending), search->arena,
					twin, &ignored) &&
			    twin->has_code && survey_is_linked_twin(twin, debug))
				return twin;
	return NULL;
}

static void add_code(struct search *search, struct input *vmlinux)
{
	const struct survey *twin = find_code(search, vmlinux->debug);

	if (twin)
		vmlinux->image = twin;
	else
		vec_push(
			search->arena, &search->inputs->problems,
			arena_printf(
				search->arena,
				"%s has no code or data, so the kernel's release, its features and the sites that it refuses are not known; add the vmlinux of the same build that has them, which may be stripped or compressed",
				vmlinux->debug->path));
}

/* Files of one object come together, the one to take DWARF from first. */
static int compare_files(const void *a, const void *b)
{
	const struct survey *x = *(const struct survey *const *)a,
			    *y = *(const struct survey *const *)b;
	int order = strcmp(x->identity, y->identity);

	if (!order)
		order = ORDER(y->dwarf_size > 0, x->dwarf_size > 0);
	if (!order)
		order = ORDER(y->has_symbols, x->has_symbols);
	if (!order)
		order = ORDER(y->has_code, x->has_code);
	return order ? order : ORDER(y->file_size, x->file_size);
}

static int compare_inputs(const void *a, const void *b)
{
	const struct survey *x = ((const struct input *)a)->image,
			    *y = ((const struct input *)b)->image;
	int order = x->module != y->module ? ORDER(x->module, y->module) : strcmp(x->name, y->name);

	return order ? order : strcmp(x->identity, y->identity);
}

static int compare_places(const void *a, const void *b)
{
	int order =
		objects_order(((const struct input *)a)->debug, ((const struct input *)b)->debug);

	return order ? order : compare_inputs(a, b);
}

/* Without build ids, a debug file that a link led to has also come in by itself. */
static bool is_claimed(const struct inputs *inputs, const struct input *input)
{
	if (input->debug->build_id.size || input->image->has_code)
		return false;
	vec_each (other, &inputs->objects)
		if (other->image->has_code &&
		    text_is(other->debug->identity, input->debug->identity))
			return true;
	return false;
}

static void pair_files(struct search *search)
{
	struct inputs *inputs = search->inputs;
	__typeof__(inputs->objects) unclaimed = { 0 };

	vec_sort(&search->files, compare_files);
	vec_each (file, &search->files) {
		struct input *last = inputs->objects.count ? vec_last(&inputs->objects) : NULL;

		if (!last || !text_is(last->debug->identity, (*file)->identity))
			vec_push(search->arena, &inputs->objects, (struct input){ *file, *file });
		else if (!last->image->has_code && (*file)->has_code)
			last->image = *file;
	}
	vec_each (input, &inputs->objects) {
		const struct survey *twin =
			input->debug->dwarf_size ? NULL : follow_link(search, input->debug);

		if (twin)
			input->debug = twin;
	}
	vec_each (input, &inputs->objects)
		if (!is_claimed(inputs, input))
			vec_push(search->arena, &unclaimed, *input);
	inputs->objects = unclaimed;
	vec_sort(&inputs->objects, compare_inputs);
}

static bool check_one_build(const struct inputs *inputs, struct error *error)
{
	const struct survey *first = inputs->objects.at->image;

	vec_each (input, &inputs->objects) {
		const struct survey *own = input->image,
				    *before = input == inputs->objects.at ? NULL : input[-1].image;

		if (!own->module && (!input->debug->dwarf_size || !input->debug->has_symbols))
			return fail(
				error, ERROR_INPUT,
				"%s has no %s; give the vmlinux of the kernel's debug package, or build with CONFIG_DEBUG_INFO",
				own->path, input->debug->dwarf_size ? "symbol table" : "DWARF");
		if (!*own->name)
			return fail(
				error, ERROR_INPUT,
				"%s does not say which module it is; give the module's .ko file too, or name this one NAME.ko.debug",
				own->path);
		if (own->arch != first->arch)
			return fail(error, ERROR_INPUT,
				    "%s is for %s and %s is for %s; index one build at a time",
				    first->path, first->arch->name, own->path, own->arch->name);
		if (before && before->module == own->module && text_is(before->name, own->name))
			return fail(
				error, ERROR_INPUT,
				"two different %s: %s (build id %s) and %s (build id %s); give the paths of only one build",
				own->module ? "modules have one name" : "kernels", before->path,
				before->identity, own->path, own->identity);
	}
	return true;
}

bool inputs_find(const string_vec *paths, uint32_t threads, struct arena *arena,
		 struct inputs *inputs, struct error *error)
{
	struct search search = { .arena = arena, .inputs = inputs };

	*inputs = (struct inputs){ 0 };
	vec_each (path, paths) {
		if (g_file_test(*path, G_FILE_TEST_IS_DIR))
			walk(&search, *path);
		else
			vec_push(arena, &search.candidates,
				 (struct candidate){ .path = *path, .named = true });
	}
	if (!survey_all(&search, threads, error))
		return false;
	pair_files(&search);
	if (!inputs->objects.count)
		return fail(
			error, ERROR_INPUT,
			"no readable vmlinux or module in %s; give a build tree or a debug package",
			strings_join(arena, paths, ", ", 3));
	if (inputs->objects.count > MAX_OBJECTS)
		return fail(error, ERROR_LIMIT, "%u objects, and an index holds %u",
			    inputs->objects.count, MAX_OBJECTS);
	if (!check_one_build(inputs, error))
		return false;
	vec_sort(&inputs->objects, compare_places);
	if (!inputs->objects.at->image->module && !inputs->objects.at->image->has_code)
		add_code(&search, inputs->objects.at);
	return true;
}
