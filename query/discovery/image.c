#include "query/discovery/image.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "schema/system.h"

enum { MAX_READ = 1 << 24 };

/* Reads as much of a range as the file has. */
static struct cursor read_range(int fd, uint64_t offset, uint64_t size, struct arena *arena)
{
	size_t wanted = size <= MAX_READ && offset <= INT64_MAX ? size : 0;
	uint8_t *at = arena_alloc(arena, wanted);
	ssize_t got = pread(fd, at, wanted, (off_t)offset);

	return cursor_over((struct bytes){ at, got > 0 ? (size_t)got : 0 });
}

/* Searches the sections, since a module has no segments. `header` is past e_ident. */
static struct bytes find_note(int fd, struct cursor header, size_t word, bool big_endian,
			      struct arena *arena)
{
	get_raw(&header, 8 + 2 * word);

	uint64_t table = get_fixed(&header, word, big_endian);

	get_raw(&header, 10);

	uint64_t entry_size = get_fixed(&header, 2, big_endian);
	uint64_t entries = get_fixed(&header, 2, big_endian);
	struct bytes id = { 0 };

	/* With more sections than that field can count, the notes still come early. */
	for (struct cursor in =
		     read_range(fd, table, entry_size * (entries ? entries : SHN_LORESERVE), arena);
	     in.left && !id.size;) {
		struct cursor section = cursor_over(get_raw(&in, entry_size));

		get_raw(&section, 4);
		if (get_fixed(&section, 4, big_endian) != SHT_NOTE)
			continue;
		get_raw(&section, 2 * word);

		uint64_t offset = get_fixed(&section, word, big_endian);
		struct cursor notes = read_range(
			fd, offset, get_fixed(&section, word, big_endian) % (1 << 16), arena);

		id = notes_build_id((struct bytes){ notes.at, notes.left }, big_endian);
	}
	return id;
}

struct bytes image_build_id(const char *path, struct arena *arena, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct bytes id = { 0 };

	if (fd < 0) {
		check_errno_for_shortage();
		error_set(error, ERROR_INPUT, "cannot open %s: %m", path);
		return id;
	}

	struct cursor header = read_range(fd, 0, sizeof(Elf64_Ehdr), arena);
	struct bytes start = { header.at, header.left };
	struct bytes ident = get_raw(&header, EI_NIDENT);

	if (is_memory_dump(start)) {
		error_set(
			error, ERROR_INPUT,
			"%s is a memory dump, which probedex does not read; give the kernel's vmlinux. " DUMP_ADVICE,
			path);
	} else if (!ident.size || memcmp(ident.at, ELFMAG, SELFMAG) != 0) {
		error_set(
			error, ERROR_INPUT,
			"%s is not an ELF file; give the uncompressed vmlinux, or an index with -i",
			path);
	} else {
		id = find_note(fd, header, ident.at[EI_CLASS] == ELFCLASS64 ? 8 : 4,
			       ident.at[EI_DATA] == ELFDATA2MSB, arena);
		error_set(
			error, ERROR_INPUT,
			"%s has no build id, or is cut short; run probedex-index -o INDEX on it, and use -i",
			path);
	}
	close(fd);
	return id;
}
