/*
 * libprobedex: a Linux kernel's functions, inlined copies, lines, variables and types, from the
 * index that probedex-index made of its DWARF.
 *
 * Results. What a function gives belongs to the handle, and lasts until the next call that is given
 * that handle, except probedex_message() and probedex_warnings(). It may be an argument of that
 * call. A list is an array of pointers that ends with NULL. No text in a result is NULL unless its
 * comment says so. Later versions may add members at the end of any struct of a result, so never
 * allocate one or depend on its size. The place for a result may be NULL.
 *
 * Options. Set `size` to the sizeof of the struct, and zero what you do not use. NULL means all
 * defaults. Later versions may add members at the end. An older library fails with
 * PROBEDEX_UNSUPPORTED if one that it does not know is set.
 *
 * Errors. A function that fails gives NULL as its result, and leaves the handle fit for use. After
 * PROBEDEX_BAD_INDEX, though, every later call fails in the same way.
 *
 * Threads. One thread at a time may use a handle. Different handles are independent.
 *
 * The library never prints, exits, handles signals or changes a setting of the process.
 */
#ifndef PROBEDEX_H
#define PROBEDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Later versions may add more. */
enum probedex_status {
	PROBEDEX_OK,
	PROBEDEX_USAGE,	       /* an argument or option is wrong */
	PROBEDEX_SYNTAX,       /* a definition, point or name does not parse */
	PROBEDEX_NOT_FOUND,    /* no such function, line, variable, type, address or event */
	PROBEDEX_AMBIGUOUS,    /* a name means several things */
	PROBEDEX_UNAVAILABLE,  /* a value cannot be fetched exactly */
	PROBEDEX_UNPROBEABLE,  /* the kernel would take no probe there */
	PROBEDEX_LIMIT,	       /* a limit of the options or of the kernel was passed */
	PROBEDEX_EXISTS,       /* an event has that name */
	PROBEDEX_UNSUPPORTED,  /* the library does not do that */
	PROBEDEX_INPUT,	       /* a file cannot be used */
	PROBEDEX_OUTPUT,       /* a file cannot be written */
	PROBEDEX_NO_INDEX,     /* there is none at the path, or for the kernel */
	PROBEDEX_BAD_INDEX,    /* it is damaged, of a newer format, or no index */
	PROBEDEX_WRONG_KERNEL, /* it is of another build */
	PROBEDEX_KERNEL,       /* the running kernel refused, or cannot be reached */
	PROBEDEX_NO_MEMORY,
};

/* Gives the status's `code` in the command's JSON, such as "not_found". The text is constant. */
const char *probedex_status_name(enum probedex_status status);

/* Gives the version of the library that is running, such as "1.1.0". */
const char *probedex_version(void);

/* The open indexes of one kernel. */
struct probedex;

struct probedex_open_options {
	size_t size;

	/*
	 * Which indexes: those of a list of paths, or else those of the kernel with this build id
	 * in hexadecimal, or else those of the running kernel. The last two are looked for where
	 * the command looks.
	 */
	const char *const *paths;
	const char *build_id;

	/*
	 * Once an index has cached about this much, the next call empties its cache. The default is
	 * 256 MiB, and the most is 512. The handle also holds what its last two calls have used.
	 */
	size_t cache_bytes;
};

/*
 * Sets `*handle` even if it fails, so that the message can be read. Then only close it. It is NULL
 * only if there was no memory for it, and the functions that follow this one take that too.
 */
enum probedex_status probedex_open(const struct probedex_open_options *options,
				   struct probedex **handle);

/* Events that were added stay in the kernel. */
void probedex_close(struct probedex *handle);

/*
 * Why the last call failed and what to do, or "". It is for people, and may be reworded. It names
 * options as the command does.
 */
const char *probedex_message(const struct probedex *handle);

/* What the last call warned of, such as sites whose hits will be missed. Do show these. */
const char *const *probedex_warnings(const struct probedex *handle);

/* What the indexes are of. */
struct probedex_kernel {
	const char *release;	  /* or "" */
	const char *build_id;	  /* of vmlinux, in hexadecimal; or "" */
	const char *architecture; /* such as "x86_64" or "arm64" */
	uint32_t pointer_bytes;
	bool is_big_endian;
};

enum probedex_status probedex_info(struct probedex *handle, const struct probedex_kernel **kernel);

/* A line of source, in a function. What is not known is "" or 0. */
struct probedex_frame {
	const char *function, *file;
	uint32_t line;
	bool inlined; /* into the function of the next frame */
};

struct probedex_position {
	const char *module; /* or "vmlinux" */
	const char *symbol; /* whose name other symbols may have too */
	uint64_t offset;
	const struct probedex_frame *const *frames; /* from the innermost; there may be none */
};

/* Later versions may add more. */
enum probedex_base {
	PROBEDEX_BASE_NONE,	/* the site has no such value */
	PROBEDEX_BASE_REGISTER, /* named as in kprobe_events, such as "di" or "x0" */
	PROBEDEX_BASE_CONSTANT,
	PROBEDEX_BASE_SYMBOL, /* the address of the first of that name in /proc/kallsyms */

	/*
	 * What kprobe_events calls $NAME: "retval", "stack", "stack2" and so on. "arg1" is the
	 * first argument at the function's entry, in a return probe too, and "comm" is itself a
	 * string.
	 */
	PROBEDEX_BASE_SPECIAL,
	PROBEDEX_BASE_OTHER, /* only `fetch` tells it */
};

/*
 * A value at one site. Start with the base. For each of the offsets in turn, add it, and read the
 * memory there: a pointer, or for the last offset `bytes` bytes. Then take `bits` bits from bit
 * `shift` up, and extend their sign if they are signed. For an array or a string, the last read is
 * of its first element, and the rest follow.
 */
struct probedex_value {
	const char *name;
	const char *type;    /* as `probedex -V` spells it, or "" */
	const char *why_not; /* NULL unless the base is PROBEDEX_BASE_NONE */
	const char *fetch;   /* as kprobe_events takes it, such as "+8(%di):s32"; or "" */
	bool is_parameter;   /* only probedex_variables() tells this */

	enum probedex_base base;
	const char *base_name; /* or "" */
	uint64_t constant;
	const int64_t *offsets;
	size_t offset_count;
	uint32_t user_reads; /* bit N is set if read N, from 0, is of a user program's memory */
	uint32_t bytes, bits, shift;
	uint32_t count; /* of an array's elements, or 0 */
	bool is_signed;
	bool is_string; /* with a count, each element points to one, which takes one more read */
};

/* One address that a point stands for. */
struct probedex_site {
	const struct probedex_position *position;
	bool is_return;

	/*
	 * A unique symbol and an offset, to attach a kprobe to. Its module is the position's. Only
	 * probedex_variables() gives sites that have none, with "".
	 */
	const char *attach_symbol;
	uint64_t attach_offset;

	const struct probedex_value *const *values;

	/*
	 * Its event, and its line of kprobe_events without a newline; "" from probedex_variables().
	 * If some site lacks a value, the lines have a filler for it, and a last field that says
	 * so.
	 */
	const char *group, *event, *line;

	/*
	 * Other lines may reach its address too, so its line may not have run at a hit. The lines
	 * of an event with such a site end with the field `unsure`, which is 1 there.
	 */
	bool is_unsure;
};

/* What to do with a site that lacks a value which others have. */
enum probedex_missing { PROBEDEX_MISSING_FILL, PROBEDEX_MISSING_SKIP, PROBEDEX_MISSING_ERROR };

enum probedex_flag { PROBEDEX_NO_INLINES = 1, PROBEDEX_FORCE = 2 };

/* Each member and flag does what the command's option of that name does. */
struct probedex_options {
	size_t size;
	const char *module;
	const char *source;  /* the directory of the kernel's source, for patterns */
	uint32_t max_probes; /* the most sites for a definition; the default is 128 */
	enum probedex_missing missing;
	uint64_t flags;
	uint64_t max_memory; /* in bytes, where the command takes MiB */
};

/*
 * Gives the sites of a definition such as "vfs_read count file->f_flags", with those values, as
 * `probedex -D` does. There is at least one. It does not touch the kernel.
 */
enum probedex_status probedex_resolve(struct probedex *handle, const char *definition,
				      const struct probedex_options *options,
				      const struct probedex_site *const **sites);

/*
 * Gives the sites of a point such as "fs/open.c:1420", each with all the local variables that are
 * in scope there, in the order of their declaration. Those that cannot be fetched say why.
 */
enum probedex_status probedex_variables(struct probedex *handle, const char *point,
					const struct probedex_options *options,
					const struct probedex_site *const **sites);

enum probedex_address_flag {
	/* The address is a return address, and the frames are those of the call before it. */
	PROBEDEX_ADDRESS_RETURN = 1,

	/*
	 * The address is the running kernel's, in any module, and `symbol` must be NULL. That needs
	 * root. Where the modules are is read at the first such call, so open anew after they
	 * change.
	 */
	PROBEDEX_ADDRESS_LIVE = 2,
};

/*
 * Gives the position of `symbol` plus `address`. With a NULL `symbol`, `address` is a link-time
 * address of vmlinux, or an offset into the .text of the options' module.
 */
enum probedex_status probedex_symbolize(struct probedex *handle, const char *symbol,
					uint64_t address, uint32_t flags,
					const struct probedex_options *options,
					const struct probedex_position **position);

struct probedex_type;

/* A member of a struct or union, or an enumerator. */
struct probedex_member {
	const char *name; /* "" if it is anonymous */
	const char *type; /* as C spells it; "" for an enumerator */
	int64_t value;	  /* of an enumerator */

	/* From the start of the type that was asked for, in the order of memory. */
	uint64_t bit_offset;
	uint32_t bit_size; /* 0 unless it is a bitfield */
	uint64_t size;	   /* in bytes; UINT64_MAX if the index does not say */

	/* Its struct, union or enum if that has no tag; else NULL. */
	const struct probedex_type *body;
};

struct probedex_type {
	const char *keyword; /* "struct", "union", "enum" or "typedef" */
	const char *name;
	uint64_t size;

	/* A typedef has one, for what it stands for. */
	const struct probedex_member *const *members;
};

/*
 * Gives each definition of a name such as "struct file" or "atomic_t", as `probedex --type` does.
 * There is at least one. What a typedef stands for comes before it.
 */
enum probedex_status probedex_types(struct probedex *handle, const char *name,
				    const struct probedex_options *options,
				    const struct probedex_type *const **types);

/*
 * Adds the events of a list of definitions to the running kernel, all or none, and gives their
 * sites. It needs root, and the indexes must be that kernel's. Block signals
 * that would end the process meanwhile, or some of the events may be left.
 */
enum probedex_status probedex_add(struct probedex *handle, const char *const *definitions,
				  const struct probedex_options *options,
				  const struct probedex_site *const **sites);

/*
 * Deletes the events that match a pattern such as "probe:vfs_*". If one of them is in use, it
 * deletes none. If one comes into use meanwhile, or memory runs out, the call fails and each event
 * that is left is whole.
 */
enum probedex_status probedex_delete(struct probedex *handle, const char *pattern);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
