#include "query/fetch/tree.h"

#include <unistd.h>

#include "schema/base/text.h"

enum { MAX_SIGNATURE_SIZE = 4096, MAX_LIST_SIZE = 1 << 20, MAX_NAME_LENGTH = 64 };
#define MAX_INDEX_SIZE (UINT64_C(2) << 30)

bool is_entry_name(const char *name)
{
	return is_identifier_character(*name) && strlen(name) <= MAX_NAME_LENGTH &&
	       !name[strspn(name, IDENTIFIER_CHARACTERS ".+~-")];
}

bool is_build_id(const char *name)
{
	return is_entry_name(name) && strlen(name) >= 16 && !name[strspn(name, HEX_DIGITS)];
}

/* The comment is "probedex KIND NAME SIZE FILE". */
static bool read_comment(const struct entry *entry, const char *comment, struct arena *arena,
			 uint64_t *size, const char **file, struct error *error)
{
	const char *start = arena_printf(arena, "probedex %s %s ", entry->kind, entry->name);
	char *rest =
		starts_with(comment, start) ? arena_strdup(arena, comment + strlen(start)) : NULL;
	const char *digits = strsep(&rest, " ");

	*file = strsep(&rest, " ");
	if (!*file || !is_entry_name(*file) || !parse_number(digits, 10, size))
		return fail(error, ERROR_BAD_INDEX, "it is signed as something else: %.200s",
			    comment);
	return *size <= (entry->fd < 0 ? MAX_LIST_SIZE : MAX_INDEX_SIZE) ||
	       fail(error, ERROR_BAD_INDEX, "it is too large");
}

static bool get_file(struct trees *trees, struct server *server, const char *path,
		     struct download *into, struct error *error)
{
	const char *url = arena_printf(trees->arena, "%s%s%s", server->url,
				       ends_with(server->url, "/") ? "" : "/", path);

	if (download(trees->curl, url, into, error))
		return true;
	if (starts_with(url, "file:///") && !strchr(url, '%') &&
	    access(server->url + strlen("file://"), F_OK) != 0)
		return fail(error, ERROR_NO_INDEX, "there is no such directory");
	if (into->is_unreachable)
		server->failure = arena_strdup(trees->arena, error->message);
	return false;
}

static bool get_from(struct trees *trees, struct server *server, struct entry *entry,
		     struct error *error)
{
	struct arena *arena = trees->arena;
	struct download pointer = { .most = MAX_SIGNATURE_SIZE, .fd = -1, .content.arena = arena };
	struct download file = { .fd = entry->fd,
				 .content.arena = arena,
				 .meter = entry->fd < 0 ? NULL : &trees->meter };
	struct signature signature;
	const char *name;

	if (server->failure)
		return fail(error, ERROR_NO_INDEX, "%s", server->failure);

	/* A bucket takes a plus for a blank. */
	char *escaped = allocated(curl_easy_escape(trees->curl, entry->name, 0));
	DEFER(curl_free, escaped);

	if (!get_file(trees, server, arena_printf(arena, "%ss/%s.minisig", entry->kind, escaped),
		      &pointer, error) ||
	    !signature_read(buffer_bytes(&pointer.content), &trees->keys, arena, &signature,
			    error) ||
	    !read_comment(entry, signature.comment, arena, &file.most, &name, error))
		return false;
	if (entry->file && text_is(entry->file, name))
		return true;
	if (entry->fd >= 0 && (ftruncate(entry->fd, 0) != 0 || lseek(entry->fd, 0, SEEK_SET) != 0))
		return fail(error, ERROR_OUTPUT, "%m");
	if (!get_file(trees, server, arena_join(arena, "files/", name), &file, error))
		return false;
	if (!signature_covers(&signature, file.hash))
		return fail(error, ERROR_BAD_INDEX, "it is not the file that was signed");
	if (entry->accepts && !entry->accepts(entry, error))
		return false;
	put_raw(&file.content, "", 1);
	if (entry->fd < 0)
		vec_push(arena, &entry->lists, (const char *)buffer_bytes(&file.content).at);
	else
		entry->file = name;
	return true;
}

bool trees_get(struct trees *trees, struct entry *entry, struct error *error)
{
	enum error_code code = ERROR_NO_INDEX;
	string_vec causes = { 0 };

	vec_each (server, &trees->servers) {
		if (get_from(trees, server, entry, error)) {
			if (entry->fd >= 0)
				return true;
			continue;
		}
		if (error->code == ERROR_OUTPUT)
			return false;
		if (error->code != ERROR_NO_INDEX)
			code = ERROR_BAD_INDEX;
		vec_push(trees->arena, &causes,
			 arena_printf(trees->arena, "%s: %s", url_shown(server->url, trees->arena),
				      error->message));
	}
	return entry->lists.count ||
	       fail(error, code, "%s the %s %s (%s)",
		    code == ERROR_NO_INDEX ? "no server gives" : "refused what a server gives for",
		    entry->kind, entry->name, strings_join(trees->arena, &causes, "; ", 4));
}
