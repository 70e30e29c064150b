#include "query/sites/files.h"

#include "query/sites/modules.h"
#include "query/store/suggest.h"
#include "schema/base/text.h"

static const char *without_dots(const char *path)
{
	while (starts_with(path, "./") || starts_with(path, "../"))
		path = strchr(path, '/') + 1;
	return path;
}

static bool ends_with_components(const char *path, const char *end)
{
	size_t skipped = strlen(path) - strlen(end);

	return ends_with(path, end) && (!skipped || path[skipped - 1] == '/');
}

/*
 * Whether what precedes an indexed path is part of the kernel's tree, as arch/arm64/ is before
 * mm/mmap.c, and not the directory that holds the tree, as /var/lib/ci/job/ is. The index lacks
 * what was not built, so this goes by the top directories whose contents repeat other paths, and
 * by how far down they do. kernel/ repeats none, and is a common name for a checkout.
 */
static bool is_within_tree(const char *prefix, size_t length)
{
	static const struct {
		const char *name;
		unsigned depth;
	} tops[] = {
		{ "arch/", 3 },	   { "drivers/", 6 },	    { "tools/", 4 },   { "fs/", 1 },
		{ "sound/", 2 },   { "security/", 1 },	    { "net/", 1 },     { "lib/", 0 },
		{ "include/", 0 }, { "Documentation/", 1 }, { "samples/", 1 }, { "scripts/", 1 },
		{ "rust/", 0 },	   { "usr/", 0 },	    { "virt/", 0 },
	};

	for (unsigned depth = 0; length; depth++) {
		const char *slash = memrchr(prefix, '/', length - 1);
		const char *component = slash ? slash + 1 : prefix;

		if (starts_with(component, "linux"))
			return false;
		for (size_t i = 0; i < COUNT_OF(tops); i++)
			if (starts_with(component, tops[i].name) &&
			    (depth <= tops[i].depth || !slash))
				return true;
		length = (size_t)(component - prefix);
	}
	return false;
}

bool path_matches(const char *indexed, const char *given)
{
	given = without_dots(given);
	return *indexed && (ends_with_components(indexed, given) ||
			    (ends_with_components(given, indexed) &&
			     !is_within_tree(given, strlen(given) - strlen(indexed))));
}

module_vec file_modules(struct question *question, const file_vec *files)
{
	module_vec modules = { 0 };

	vec_each (file, files) {
		u64_vec bodies = { 0 };

		vec_each (use, &file->file->uses)
			vec_push(question->arena, &bodies, use->body);
		modules_add(question, &modules, file->store, &bodies);
	}
	return modules;
}

/* Higher is better: the whole path was given, then it has code where the search starts. */
static size_t merit(const struct file_ref *file, const char *given, const struct module *home)
{
	const struct file *record = file->file;
	size_t score = ends_with_components(given, record->path) ? 4 * strlen(record->path) : 0;

	if (home && home->store == file->store) {
		uint32_t rank = vec_rank(&record->uses, body, ref_make(home->number, 0));

		if (rank < record->uses.count &&
		    ref_object(record->uses.at[rank].body) == home->number)
			score++;
	}
	return record->uses.count ? score + 1 : score;
}

static bool no_such_file(struct question *question, const char *given, const string_vec *namesakes)
{
	if (namesakes->count)
		return fail(question->error, ERROR_NOT_FOUND,
			    "no source file %s in this build; did you mean %s?", given,
			    strings_join(question->arena, namesakes, ", ", 6));

	struct suggestions near = { .arena = question->arena, .wanted = path_base(given) };
	const char *directory =
		arena_strndup(question->arena, given, (size_t)(near.wanted - given));

	suggestions_consider_names(&near, question, 1U << NAMED_FILE);
	for (unsigned i = 0; i < near.count; i++)
		near.best[i].text = arena_join(question->arena, directory, near.best[i].text);
	return fail(question->error, ERROR_NOT_FOUND, "no source file %s in this build%s", given,
		    suggestions_text(&near, "; it may not be configured in"));
}

bool file_find(struct question *question, const char *module, const char *given, file_vec *found)
{
	string_vec namesakes = { 0 }, paths = { 0 };
	const struct module *home;
	size_t best = 0;

	if (!module_if_named(question, module, &home))
		return false;
	if (!home)
		home = indexes_vmlinux(question->indexes);
	vec_each (store, &question->indexes->stores) {
		u64_vec numbers =
			store_name(*store, path_base(given), question->arena).refs[NAMED_FILE];

		vec_each (number, &numbers) {
			vec_push(question->arena, &namesakes, store_path_of(*store, *number));
			if (!path_matches(*vec_last(&namesakes), given))
				continue;

			struct file_ref file = { *store, (uint32_t)*number,
						 store_file(*store, *number) };
			size_t score = merit(&file, given, home);

			/* One path may be in several indexes, with code in only some. */
			if (!paths.count || !text_is(paths.at[0], file.file->path) ||
			    paths.count > 1) {
				if (score < best)
					continue;
				if (score > best)
					found->count = paths.count = 0;
				vec_push(question->arena, &paths, file.file->path);
			}
			best = score > best ? score : best;
			vec_push(question->arena, found, file);
		}
	}
	strings_sort_unique(&paths);
	if (!paths.count)
		return no_such_file(question, given, &namesakes);
	if (paths.count > 1)
		return fail(question->error, ERROR_AMBIGUOUS, "%s may be %s; give more of the path",
			    given, strings_join(question->arena, &paths, ", ", 12));
	return file_modules(question, found).count ||
	       fail(question->error, ERROR_NOT_FOUND,
		    "%s has no code in this build, or none that starts a statement", paths.at[0]);
}
