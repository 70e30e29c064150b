#include "query/export/output.h"

enum { MOST_SCOPES_EXPECTED = 1 << 21 };

void output_init(struct output *output, const struct module *module, struct arena *arena)
{
	*output = (struct output){ .module = module,
				   .arch = store_arch(module->store),
				   .arena = arena,
				   .strings = g_hash_table_new(g_str_hash, g_str_equal),
				   .line_strings = g_hash_table_new(g_str_hash, g_str_equal),
				   .abbreviations = g_hash_table_new(g_str_hash, g_str_equal) };
	for (unsigned i = 0; i < DEBUG_SECTIONS; i++)
		output->sections[i].bytes.arena = arena;

	/* Growing would leave copies behind, while pages that are never written cost nothing. */
	size_t scopes = MIN((size_t)module->object.bodies + module->object.inline_instances,
			    MOST_SCOPES_EXPECTED);

	buffer_reserve(&output->sections[DEBUG_INFO].bytes, 128 * scopes);
	buffer_reserve(&output->sections[DEBUG_LOCLISTS].bytes, 96 * scopes);
	buffer_reserve(&output->sections[DEBUG_LINE].bytes, 48 * scopes);
}

void output_free(struct output *output)
{
	g_hash_table_destroy(output->strings);
	g_hash_table_destroy(output->line_strings);
	g_hash_table_destroy(output->abbreviations);
}

bool output_finish(struct output *output)
{
	for (unsigned i = 0; i < DEBUG_SECTIONS; i++) {
		struct chunk *chunk = &output->sections[i];

		if (chunk->bytes.size > INT32_MAX)
			return false;
		vec_each (fixup, &chunk->fixups) {
			struct cursor in =
				cursor_over((struct bytes){ chunk->bytes.at + fixup->offset, 4 });
			uint64_t addend = get_fixed(&in, 4, output->arch->big_endian);

			set_fixed(output, &chunk->bytes, fixup->offset,
				  addend + output->labels.at[fixup->label], 4);
		}
	}
	return true;
}

void chunk_move(struct chunk *to, struct chunk *from)
{
	vec_each (relocation, &from->relocations) {
		relocation->offset += chunk_size(to);
		vec_push(to->bytes.arena, &to->relocations, *relocation);
	}
	vec_each (fixup, &from->fixups) {
		fixup->offset += chunk_size(to);
		vec_push(to->bytes.arena, &to->fixups, *fixup);
	}
	put_raw(&to->bytes, from->bytes.at, from->bytes.size);
	from->bytes.size = from->relocations.count = from->fixups.count = 0;
}

void set_fixed(const struct output *output, struct buffer *to, size_t offset, uint64_t value,
	       unsigned size)
{
	for (unsigned i = 0; i < size; i++, value >>= 8)
		to->at[offset + (output->arch->big_endian ? size - 1 - i : i)] = (uint8_t)value;
}

void put_fixed(const struct output *output, struct buffer *to, uint64_t value, unsigned size)
{
	buffer_reserve(to, size);
	set_fixed(output, to, to->size, value, size);
	to->size += size;
}

uint32_t uint_reserve(struct chunk *chunk)
{
	put_byte(&chunk->bytes, 0);
	return chunk_size(chunk) - 1;
}

/* Opens a gap of one byte before `offset`. */
static void make_room(struct chunk *chunk, uint32_t offset)
{
	put_byte(&chunk->bytes, 0);
	memmove(chunk->bytes.at + offset + 1, chunk->bytes.at + offset,
		chunk->bytes.size - 1 - offset);
	for (uint32_t i = chunk->relocations.count;
	     i-- && chunk->relocations.at[i].offset >= offset;)
		chunk->relocations.at[i].offset++;
	for (uint32_t i = chunk->fixups.count; i-- && chunk->fixups.at[i].offset >= offset;)
		chunk->fixups.at[i].offset++;
}

void uint_fill(struct chunk *chunk, uint32_t mark, uint64_t value)
{
	for (; value >= 0x80; value >>= 7) {
		chunk->bytes.at[mark++] = (uint8_t)(value | 0x80);
		make_room(chunk, mark);
	}
	chunk->bytes.at[mark] = (uint8_t)value;
}

uint32_t length_reserve(const struct output *output, struct chunk *chunk)
{
	put_fixed(output, &chunk->bytes, 0, 4);
	return chunk_size(chunk) - 4;
}

void length_fill(const struct output *output, struct chunk *chunk, uint32_t mark)
{
	set_fixed(output, &chunk->bytes, mark, chunk_size(chunk) - mark - 4, 4);
}

const struct section *section_for(const struct object *object, uint64_t address,
				  const struct section *near)
{
	if (near && address - near->address <= near->size)
		return near;

	uint32_t rank = vec_rank(&object->sections, address, address + 1);

	return rank ? &object->sections.at[rank - 1] : NULL;
}

void put_address(struct output *output, struct chunk *to, uint64_t address,
		 const struct section *near)
{
	const struct object *object = &output->module->object;
	const struct section *section =
		is_vmlinux(output->module) ? NULL : section_for(object, address, near);
	uint64_t value = object->base + address;

	if (section) {
		struct relocation relocation = { chunk_size(to),
						 (uint32_t)(section - object->sections.at),
						 address - section->address };

		vec_push(to->bytes.arena, &to->relocations, relocation);

		/* The 32-bit architectures keep the addend in the place itself. */
		value = output->arch->word == 4 ? relocation.addend : 0;
	}
	put_fixed(output, &to->bytes, value, output->arch->word);
}

uint32_t labels_new(struct output *output, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		vec_push(output->arena, &output->labels, 0);
	return output->labels.count - count;
}

void put_reference(struct output *output, struct chunk *to, uint32_t label, uint32_t origin)
{
	vec_push(to->bytes.arena, &to->fixups, (struct fixup){ chunk_size(to), label });
	put_fixed(output, &to->bytes, -origin, 4);
}

uint32_t string_offset(struct output *output, enum debug_section section, const char *text)
{
	GHashTable *known = section == DEBUG_STR ? output->strings : output->line_strings;
	struct chunk *chunk = &output->sections[section];
	gpointer found;

	if (g_hash_table_lookup_extended(known, text, NULL, &found))
		return GPOINTER_TO_UINT(found);

	uint32_t offset = chunk_size(chunk);

	put_text(&chunk->bytes, text);
	g_hash_table_insert(known, (gpointer)text, GUINT_TO_POINTER(offset));
	return offset;
}
