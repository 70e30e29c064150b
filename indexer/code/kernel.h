/* What an image says about the kernel that it is, or belongs to. */
#ifndef INDEXER_CODE_KERNEL_H
#define INDEXER_CODE_KERNEL_H

#include "indexer/image.h"

/* The release in vmlinux's banner, or "". */
const char *kernel_release(const struct image *vmlinux, struct arena *arena);

/* enum capability, inferred from vmlinux. For NULL, or a stand-in, those of a recent kernel. */
uint32_t kernel_capabilities(const struct image *vmlinux);

/* Corrects capabilities by the kernel's configuration file. */
bool kernel_apply_config(const char *path, uint32_t *capabilities, struct error *error);

/* Reads the kernel's tables, and gives the image its barriers and jump labels. */
void kernel_find_barriers(struct image *image, uint32_t capabilities, struct arena *arena);

#endif
