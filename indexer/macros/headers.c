#include "indexer/macros/headers.h"

#include <glib.h>
#include <unistd.h>

#include "schema/base/file.h"
#include "schema/base/text.h"

enum { MAX_FILE_SIZE = 1 << 24 };

const char *headers_file(const char *half, const char *path, struct arena *arena)
{
	struct bytes text =
		file_read(arena_printf(arena, "%s/%s", half, path), MAX_FILE_SIZE, arena);

	return text.at ? (const char *)text.at : "";
}

/* What the first group of a pattern matches in some line, or NULL. */
static const char *matched(const char *pattern, const char *text, struct arena *arena)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *group =
		g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;

	return group ? arena_strdup(arena, group) : NULL;
}

/*
 * The Makefile of a separate build directory includes that of the source. Where Debian's packages
 * are only unpacked, that path leads nowhere, and the source is beside the build directory.
 */
static const char *source_half(const char *generated, struct arena *arena)
{
	const char *named = matched("^include\\s+(\\S+)/Makefile\\s*$",
				    headers_file(generated, "Makefile", arena), arena);
	const char *places[] = {
		generated,
		arena_join(arena, generated, "/source"),
		named ? arena_printf(arena, "%s/../%s", generated, path_base(named)) : NULL,
		named && *named != '/' ? arena_printf(arena, "%s/%s", generated, named) : named,
	};

	for (size_t i = 0; i < COUNT_OF(places); i++)
		if (places[i] &&
		    access(arena_join(arena, places[i], "/include/linux/kconfig.h"), F_OK) == 0)
			return places[i];
	return NULL;
}

void headers_at(const char *directory, struct arena *arena, headers_vec *found)
{
	const char *release =
		matched("define\\s+UTS_RELEASE\\s+\"(.*)\"",
			headers_file(directory, "include/generated/utsrelease.h", arena), arena);

	if (!release)
		return;

	struct headers headers = { release, directory, source_half(directory, arena) };

	vec_push(arena, found, headers);
}

static void headers_in_each(const char *parent, const char *suffix, struct arena *arena,
			    headers_vec *found)
{
	g_autoptr(GDir) directory = g_dir_open(parent, 0, NULL);
	string_vec paths = { 0 };

	for (const char *name; directory && (name = g_dir_read_name(directory));)
		vec_push(arena, &paths, arena_printf(arena, "%s/%s%s", parent, name, suffix));
	strings_sort_unique(&paths);
	vec_each (path, &paths)
		headers_at(*path, arena, found);
}

bool headers_below(const char *directory, struct arena *arena, headers_vec *found,
		   struct error *error)
{
	static const char *const places[][2] = {
		{ "", "" },
		{ "/usr/src", "" },
		{ "/usr/src/kernels", "" },
		{ "/usr/lib/modules", "/build" },
	};

	headers_at(directory, arena, found);
	for (size_t i = 0; !found->count && i < COUNT_OF(places); i++)
		headers_in_each(arena_join(arena, directory, places[i][0]), places[i][1], arena,
				found);
	return found->count ||
	       fail(error, ERROR_INPUT,
		    "%s has no include/generated/utsrelease.h; give --headers the kernel's build directory, or its headers package; Debian's has two halves, and both are needed",
		    directory);
}

const struct headers *headers_choose(const headers_vec *found, const char *release,
				     struct error *error)
{
	error_set(error, ERROR_INPUT,
		  "the headers in %s are of %s, but the kernel is %s; give --headers its own",
		  found->at->generated, found->at->release, *release ? release : "of no release");
	vec_each (headers, found) {
		if (!text_is(headers->release, release))
			continue;
		if (headers->source)
			return headers;
		error_set(
			error, ERROR_INPUT,
			"%s has only the generated headers; put the source beside it, which on Debian is the package linux-headers-*-common",
			headers->generated);
	}
	return NULL;
}

const char *headers_version(const struct headers *headers, struct arena *arena)
{
	/* Linux 6.1 moved it. */
	const char *text = arena_join(
		arena, headers_file(headers->generated, "include/generated/utsversion.h", arena),
		headers_file(headers->generated, "include/generated/compile.h", arena));

	return matched("define\\s+UTS_VERSION\\s+\"(.*)\"", text, arena);
}

void headers_identify(const struct headers *headers, struct buffer *identity)
{
	static const char *const files[] = { "include/generated/autoconf.h",
					     "include/generated/compile.h",
					     "include/generated/utsversion.h" };

	put_text(identity, headers->release);
	put_byte(identity, headers->source != NULL);
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		const char *text = headers_file(headers->generated, files[i], identity->arena);

		put_text(identity, text);
	}
}
