/*
 * The bytes of one object's DWARF sections, as they are written.
 *
 * Two things are not known when they are needed. A module's addresses depend on where the kernel
 * loads it, so each becomes a relocation. A DIE may be referred to before it is written, so a
 * reference names a label, and is filled in at the end.
 */
#ifndef QUERY_EXPORT_OUTPUT_H
#define QUERY_EXPORT_OUTPUT_H

#include <glib.h>

#include "query/store/store.h"

enum debug_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_ARANGES,
	DEBUG_LINE,
	DEBUG_LINE_STR,
	DEBUG_STR,
	DEBUG_LOCLISTS,
	DEBUG_RNGLISTS,
	DEBUG_FRAME,
	DEBUG_SECTIONS
};

struct relocation {
	uint32_t offset;
	uint32_t section; /* a position among the object's */
	uint64_t addend;
};

/* The four bytes at `offset` get the offset of the label's DIE added to them. */
struct fixup {
	uint32_t offset, label;
};

/* A section, or a part of one. Set `bytes.arena` and leave the rest zero. */
struct chunk {
	struct buffer bytes;
	VEC(struct relocation) relocations;
	VEC(struct fixup) fixups;
};

struct output {
	const struct module *module;
	const struct arch *arch;
	struct arena *arena;
	struct chunk sections[DEBUG_SECTIONS];
	GHashTable *strings, *line_strings, *abbreviations;
	VEC(uint32_t) labels; /* the offset of each one's DIE */
};

/* All that it holds is in `arena`, apart from what output_free() releases. */
void output_init(struct output *output, const struct module *module, struct arena *arena);
void output_free(struct output *output);

/* Fills in the references. False if a section has outgrown the 32-bit offsets of DWARF. */
bool output_finish(struct output *output);

static inline uint32_t chunk_size(const struct chunk *chunk)
{
	return (uint32_t)chunk->bytes.size;
}

/* Moves all of `from` to the end of `to`. */
void chunk_move(struct chunk *to, struct chunk *from);

/* A number of `size` bytes in the target's order: at the end, or over those at `offset`. */
void put_fixed(const struct output *output, struct buffer *to, uint64_t value, unsigned size);
void set_fixed(const struct output *output, struct buffer *to, size_t offset, uint64_t value,
	       unsigned size);

/*
 * For a LEB128 number that is known only when what follows it has been written. A longer one moves
 * that along, so nothing after the mark may have been given a label or an offset.
 */
uint32_t uint_reserve(struct chunk *chunk);
void uint_fill(struct chunk *chunk, uint32_t mark, uint64_t value);

/* For the four bytes that give the length of what follows them. */
uint32_t length_reserve(const struct output *output, struct chunk *chunk);
void length_fill(const struct output *output, struct chunk *chunk, uint32_t mark);

/*
 * The section that an address belongs to, or NULL if the object has none before it. The end of one
 * is often the start of the next, and then `near` decides. It may be NULL.
 */
const struct section *section_for(const struct object *object, uint64_t address,
				  const struct section *near);

void put_address(struct output *output, struct chunk *to, uint64_t address,
		 const struct section *near);

/* Gives the first of `count` new labels. */
uint32_t labels_new(struct output *output, uint32_t count);

/* A reference that counts from `origin` in .debug_info. */
void put_reference(struct output *output, struct chunk *to, uint32_t label, uint32_t origin);

/* The text's offset in DEBUG_STR or DEBUG_LINE_STR. It must live as long as the output. */
uint32_t string_offset(struct output *output, enum debug_section section, const char *text);

#endif
