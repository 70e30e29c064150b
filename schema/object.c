#include "schema/object.h"

#include "schema/base/text.h"

void code_build(struct codec *codec, struct build *build)
{
	code_text(codec, &build->release);
	code_text(codec, &build->arch);
	code_u32(codec, &build->capabilities);
	code_u32(codec, &build->objects);
	code_u32(codec, &build->functions);
	code_u32(codec, &build->types);
	code_u32(codec, &build->files);
	code_u32(codec, &build->name_pages);
}

/* Codes `address` as a step forward from `previous`. */
static void code_after(struct codec *codec, uint64_t *address, uint64_t previous)
{
	uint64_t step = *address - previous;

	code_u64(codec, &step);
	*address = previous + step;
}

void code_object(struct codec *codec, struct object *object)
{
	uint64_t end = 0;

	code_text(codec, &object->name);
	code_bytes(codec, &object->build_id);
	code_u32(codec, &object->flags);
	code_u64(codec, &object->base);
	code_u32(codec, &object->units);
	code_u32(codec, &object->bodies);
	code_u32(codec, &object->inline_instances);
	code_u32(codec, &object->symbols);
	code_length(codec, &object->sections);
	vec_each (section, &object->sections) {
		code_text(codec, &section->name);
		code_after(codec, &section->address, end);
		code_u64(codec, &section->size);
		code_u32(codec, &section->flags);
		end = section->address + section->size;
	}
}

const struct section *object_section(const struct object *object, uint64_t address)
{
	uint32_t rank = vec_rank(&object->sections, address, address + 1);
	const struct section *section = rank ? &object->sections.at[rank - 1] : NULL;

	return section && address - section->address < section->size ? section : NULL;
}

void code_label(struct codec *codec, struct label *label)
{
	if (codec->in)
		label->address = ref_number(codec->in->key);
	code_u32(codec, &label->body);
	code_length(codec, &label->symbols);
	vec_each (symbol, &label->symbols) {
		uint32_t packed = symbol->local_entry << 4 | symbol->flags;

		code_text(codec, &symbol->name);
		code_u32(codec, &packed);
		code_u64(codec, &symbol->size);
		symbol->flags = packed & 15;
		symbol->local_entry = packed >> 4;
	}
}

bool symbol_is_padding(const char *name)
{
	return starts_with(name, "__pfx_") || starts_with(name, "__cfi_");
}

void code_barriers(struct codec *codec, barrier_vec *barriers)
{
	uint64_t end = 0;

	code_length(codec, barriers);
	vec_each (barrier, barriers) {
		code_after(codec, &barrier->start, end);
		code_after(codec, &barrier->end, barrier->start);
		code_u32(codec, &barrier->reason);
		end = barrier->end;
	}
}
