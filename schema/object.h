/* What the linker made: the build, its objects, their symbols, and where probes cannot go. */
#ifndef SCHEMA_OBJECT_H
#define SCHEMA_OBJECT_H

#include "schema/codec.h"

/* What the indexed kernel can do. */
enum capability {
	CAN_NAME_DATA = 1,     /* kallsyms has data symbols */
	CAN_PROBE_NOTRACE = 2, /* functions without an ftrace site take probes */
	CAN_PROBE_FTRACE_SITE = 4,
	CAN_ARG_N = 8,		  /* $argN at a function's entry */
	CAN_ARG_N_ON_RETURN = 16, /* and in return probes */
	CAN_TYPE_CHAR = 32,
	CAN_TYPE_SYMSTR = 64,
	CAN_ALL = 127,	    /* which is assumed of a kernel that is not indexed */
	CAN_CURRENT = 128,  /* $current */
	CAN_THIS_CPU = 256, /* this_cpu_ptr() */
};

struct build {
	const char *release; /* "" if unknown */
	const char *arch;    /* a name that arch_named() knows */
	uint32_t capabilities;
	uint32_t objects, functions, types, files, name_pages;
};

void code_build(struct codec *codec, struct build *build);

enum section_flag {
	SECTION_CODE = 1,
	SECTION_PER_CPU = 2,
	SECTION_INIT = 4,     /* freed once the kernel has booted or the module has loaded */
	SECTION_UNLOADED = 8, /* never in the kernel's memory */
};

struct section {
	const char *name;
	uint64_t address, size;
	uint32_t flags;
};

enum object_flag {
	OBJECT_MODULE = 1,
	OBJECT_NO_DWARF = 2,
	OBJECT_INCOMPLETE = 4, /* some of its units could not be read */
};

/*
 * vmlinux, which is object 0 if the index has it, or a module. A module's
 * sections are laid out one after another, so the distance between two of its
 * addresses means something only within a section.
 */
struct object {
	const char *name;
	struct bytes build_id;
	uint32_t flags;
	uint64_t base; /* the link-time address of address 0 */
	uint32_t units, bodies, inline_instances, symbols;
	VEC(struct section) sections; /* by address */
};

void code_object(struct codec *codec, struct object *object);

/* The section that holds an address, or NULL. */
const struct section *object_section(const struct object *object, uint64_t address);

enum symbol_flag {
	SYMBOL_CODE = 1,
	SYMBOL_TYPED = 2, /* a function or variable, not a mere label */
	SYMBOL_GLOBAL = 4,
	SYMBOL_PER_CPU = 8,
	SYMBOL_PFX = 16, /* the padding before a function: "__pfx_" and the numbered name */
	SYMBOL_CFI = 32, /* likewise, with "__cfi_" */
	SYMBOL_FLAG_BITS = 6,
};

struct symbol {
	const char *name; /* stored as: */
	uint32_t name_number;
	uint64_t size;
	uint32_t flags;
	uint32_t local_entry; /* how far in a probe on the entry goes, on ppc64le and RISC-V */
};

/* The symbols at one address. The best name comes first. */
struct aliases {
	uint64_t address;
	uint32_t body; /* 1 + the number of the body whose code follows, or 0 */
	VEC(struct symbol) symbols;
};

/* In order. A record holds a page of them, keyed by the first one's address. */
typedef VEC(struct aliases) aliases_vec;

/* Leaves the symbols' names to the caller. */
void code_alias_groups(struct codec *codec, aliases_vec *page);

/* SYMBOL_PFX or SYMBOL_CFI if a symbol names the padding before a function; else 0. */
uint32_t symbol_is_padding(const char *name);

/* What goes before the numbered name of a symbol with these flags. */
const char *symbol_prefix(uint32_t flags);

/* Why the kernel refuses a probe. Where several apply, the lowest is stored. */
enum nokprobe_reason {
	NOKPROBE_NONE,
	NOKPROBE_INIT,
	NOKPROBE_EXIT,
	NOKPROBE_NOT_TEXT,
	NOKPROBE_PADDING,
	NOKPROBE_NOINSTR,
	NOKPROBE_ENTRY,
	NOKPROBE_BLACKLIST,
	NOKPROBE_NOTRACE,
	NOKPROBE_JUMP_LABEL,
	NOKPROBE_STATIC_CALL,
	NOKPROBE_TRAP,
	NOKPROBE_FTRACE_SITE,
	NOKPROBE_EXCEPTION,
	NOKPROBE_INSTRUCTION,
	NOKPROBE_END
};

struct nokprobe_range {
	uint64_t start, end;
	uint32_t reason;
};

/* Disjoint and in order. A record holds a page of them, keyed by the first one's start. */
typedef VEC(struct nokprobe_range) nokprobe_vec;

void code_nokprobe_ranges(struct codec *codec, nokprobe_vec *nokprobe);

#endif
