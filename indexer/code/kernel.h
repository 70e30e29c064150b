/* What an image says about the kernel that it is, or belongs to. */
#ifndef INDEXER_CODE_KERNEL_H
#define INDEXER_CODE_KERNEL_H

#include "indexer/image.h"

/* What /proc/version would say, or "". It lives as long as the image. */
const char *kernel_banner(const struct image *vmlinux);

/* The release in vmlinux's banner, or "". */
const char *kernel_release(const struct image *vmlinux, struct arena *arena);

/* What vmlinux decides for all the objects of its build. */
struct kernel_traits {
	uint32_t capabilities;	  /* enum capability */
	bool adjusts_ftrace_site; /* RISC-V from 6.16 on: the site is its call's second instruction
				   */
};

/*
 * For NULL, or a stand-in, the capabilities are those of a recent kernel. For a
 * vmlinux without its code and data, they are only those that its symbols prove.
 */
struct kernel_traits kernel_traits(const struct image *vmlinux);

/* Corrects capabilities by the kernel's configuration file. */
bool kernel_apply_config(const char *path, uint32_t *capabilities, struct error *error);

/*
 * Reads the kernel's tables, and gives the image its barriers and jump labels. A function
 * whose first instruction is ftrace's alone gets a local entry after it.
 */
void kernel_find_nokprobe_ranges(struct image *image, struct kernel_traits traits,
				 struct arena *arena);

/* Gives the image's record its events and system calls, if the image has its data. */
void kernel_find_tracepoints(struct image *image, struct arena *arena);

#endif
