#include "query/discovery/servers.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "query/discovery/index_search.h"
#include "schema/base/file.h"
#include "schema/base/text.h"

enum { MAX_SETTING_SIZE = 1 << 16 };

string_vec setting_words(const char *text, struct arena *arena)
{
	string_vec lines = text_split_lines(arena_strdup(arena, text), arena), words = { 0 };

	vec_each (line, &lines)
		for (char *rest = arena_strdup(arena, *line), *word;
		     (word = strsep(&rest, BLANKS)) && *word != '#';)
			if (*word)
				vec_push(arena, &words, word);
	return words;
}

const char *setting_read(const char *path, struct arena *arena, string_vec *warnings)
{
	char real_path[PATH_MAX];

	if (!realpath(path, real_path) && errno == ENOENT)
		return NULL;

	const char *weak = geteuid() == 0 && realpath(path, real_path)
				   ? path_weak_link(real_path, arena)
				   : NULL;
	struct bytes text = weak ? (struct bytes){ 0 } : file_read(path, MAX_SETTING_SIZE, arena);

	if (weak)
		vec_push(arena, warnings,
			 arena_printf(arena, "root does not use %s, since other users can write %s",
				      path, weak));
	else if (!text.at)
		vec_push(arena, warnings, arena_printf(arena, "cannot read %s: %m", path));
	else if (memchr(text.at, 0, text.size))
		vec_push(arena, warnings,
			 arena_printf(arena, "%s is not plain text; save it as UTF-8", path));
	else
		return (const char *)text.at;
	return NULL;
}

string_vec servers_configured(const char *root, struct arena *arena, string_vec *warnings)
{
	const char *text = secure_getenv("PROBEDEX_URLS");

	if (!text)
		text = setting_read(arena_join(arena, root, SERVERS_FILE), arena, warnings);
	return setting_words(text ? text : "", arena);
}

bool fetcher_has_servers(struct fetcher fetcher, const char *root, struct question *question)
{
	string_vec warnings = { 0 };
	bool has_any = fetcher.fetch && servers_configured(root, question->arena, &warnings).count;

	vec_each (warning, &warnings)
		question_warn(question, "%s", *warning);
	return has_any;
}
