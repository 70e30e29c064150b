/* Opening an ELF file, however it is compressed, and finding its sections. */
#ifndef INDEXER_READ_ELF_FILE_H
#define INDEXER_READ_ELF_FILE_H

#include <gelf.h>

#include "schema/base/bytes.h"

struct elf_file {
	int fd; /* a plain ELF file that libdw can read: the original, or a copy in memory */
	Elf *elf;
	GElf_Ehdr header;
};

#define ELF_FILE_CLOSED ((struct elf_file){ .fd = -1 })

/* After a failure too, the file must be closed. */
bool elf_file_open(struct elf_file *file, const char *path, struct error *error);
void elf_file_close(struct elf_file *file);

/* One step of a walk over the sections. Start with only `elf` set. */
struct elf_section {
	Elf *elf;
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

bool elf_section_next(struct elf_section *section);

/* The first section of that name; `handle` is NULL if there is none. */
struct elf_section elf_section_named(Elf *elf, const char *name);

/* Nothing if the section is missing or has no content in this file. */
struct bytes elf_section_bytes(const struct elf_section *section);

#endif
