/* The kernel's code and data, which an index lacks, from the file that it boots from. */
#ifndef QUERY_EXPORT_BOOT_IMAGE_H
#define QUERY_EXPORT_BOOT_IMAGE_H

#include "query/store/question.h"

/* For each of vmlinux's sections, all of its bytes or none. */
typedef VEC(struct bytes) section_contents;

/*
 * Takes a bzImage, an EFI zboot image, an Image of arm64 or RISC-V, or an ELF file, each of which
 * may be compressed. Fails unless it is the build that was indexed.
 */
bool boot_image_read(const char *path, const struct module *vmlinux, struct arena *arena,
		     section_contents *contents, struct error *error);

/* Tries the places where a system under `root` keeps the image of that release. */
bool boot_image_find(const char *root, const struct module *vmlinux, struct arena *arena,
		     section_contents *contents, struct error *error);

#endif
