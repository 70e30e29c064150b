/* An ELF debug file around an object's DWARF. */
#ifndef QUERY_EXPORT_ELF_FILE_H
#define QUERY_EXPORT_ELF_FILE_H

#include "query/export/boot_image.h"
#include "query/export/output.h"

/*
 * Writes the file, with `stamp` in the note that marks it as an export. `contents` may be empty. On
 * failure, the error has only the cause.
 */
bool elf_file_write(int fd, const struct output *output, section_contents contents,
		    const char *stamp, struct error *error);

/* What a file that is in the way says of itself. */
struct existing_file {
	const char *stamp;     /* NULL unless it is an export */
	struct bytes build_id; /* may be empty */
};

struct existing_file elf_file_examine(const char *path, struct arena *arena);

#endif
