#include "schema/system.h"

#include <elf.h>
#include <unistd.h>

#include "schema/base/file.h"

enum { MAX_SYSTEM_FILE = 1 << 16 };

const char *system_root(void)
{
	const char *root = secure_getenv("PROBEDEX_SYSROOT");

	return root ? root : "";
}

struct bytes notes_build_id(struct bytes notes, bool big_endian)
{
	for (struct cursor in = cursor_over(notes); in.left;) {
		uint64_t owner_size = get_fixed(&in, 4, big_endian);
		uint64_t size = get_fixed(&in, 4, big_endian);
		uint64_t type = get_fixed(&in, 4, big_endian);
		struct bytes owner = get_raw(&in, owner_size);

		get_raw(&in, -owner_size % 4);

		struct bytes content = get_raw(&in, size);

		if (type == NT_GNU_BUILD_ID &&
		    bytes_equal(owner, (struct bytes){ (const uint8_t *)"GNU", 4 }))
			return content;
		get_raw(&in, -size % 4);
	}
	return (struct bytes){ notes.at, 0 };
}

struct bytes system_build_id(const char *path, struct arena *arena)
{
	return notes_build_id(file_read(path, MAX_SYSTEM_FILE, arena),
			      __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

struct running system_running(const char *root, struct arena *arena)
{
	const char *release =
		(const char *)file_read(arena_printf(arena, "%s/proc/sys/kernel/osrelease", root),
					MAX_SYSTEM_FILE, arena)
			.at;

	return (struct running){
		system_build_id(arena_printf(arena, "%s/sys/kernel/notes", root), arena),
		release ? arena_strndup(arena, release, strcspn(release, "/\r\n")) : ""
	};
}

const char *system_user_cache(struct arena *arena)
{
	const char *cache = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");

	if (cache && *cache == '/')
		return arena_printf(arena, "%s/probedex", cache);
	return home && *home ? arena_printf(arena, "%s/.cache/probedex", home) : NULL;
}

const char *system_own_indexes(struct arena *arena)
{
	return geteuid() == 0 ? arena_join(arena, system_root(), SYSTEM_INDEXES)
			      : system_user_cache(arena);
}

static bool has_magic(struct bytes start, const char *magic)
{
	return start.size >= strlen(magic) && memcmp(start.at, magic, strlen(magic)) == 0;
}

bool is_memory_dump(struct bytes start)
{
	struct cursor in = cursor_over(start);
	struct bytes ident = get_raw(&in, EI_NIDENT);

	if (has_magic(ident, ELFMAG))
		return get_fixed(&in, 2, ident.at[EI_DATA] == ELFDATA2MSB) == ET_CORE;
	return has_magic(start, "KDUMP   ") || has_magic(start, "makedumpfile");
}
