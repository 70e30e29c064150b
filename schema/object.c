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

/* Most symbols start where the one before ends, or at the next multiple of 16. */
static void code_aliases_address(struct codec *codec, uint64_t *address, uint64_t end)
{
	uint64_t aligned = end + -end % 16;
	uint64_t gap = *address == aligned ? 0 : 1 + zigzag((int64_t)(*address - end));

	code_u64(codec, &gap);
	*address = (gap ? end + (uint64_t)unzigzag(gap - 1) : aligned) & MAX_ADDRESS;
}

void code_alias_groups(struct codec *codec, aliases_vec *page)
{
	uint32_t name = 0, last_body = 0;
	uint64_t end = 0;

	code_length(codec, page);
	vec_each (aliases, page) {
		uint32_t head = aliases->symbols.count << 1 | (aliases->body != 0);

		code_aliases_address(codec, &aliases->address, end);
		code_u32(codec, &head);
		if (head & 1)
			code_step(codec, &aliases->body, &last_body);
		aliases->symbols.count = head >> 1;
		code_elements(codec, &aliases->symbols);
		vec_each (symbol, &aliases->symbols) {
			uint32_t packed = symbol->local_entry << SYMBOL_FLAG_BITS | symbol->flags;

			code_u32(codec, &packed);
			code_step(codec, &symbol->name_number, &name);
			code_u64(codec, &symbol->size);
			symbol->flags = packed & ((1 << SYMBOL_FLAG_BITS) - 1);
			symbol->local_entry = packed >> SYMBOL_FLAG_BITS;
		}
		end = (aliases->address +
		       (aliases->symbols.count ? aliases->symbols.at->size : 0)) &
		      MAX_ADDRESS;
	}
}

uint32_t symbol_is_padding(const char *name)
{
	if (starts_with(name, symbol_prefix(SYMBOL_PFX)))
		return SYMBOL_PFX;
	return starts_with(name, symbol_prefix(SYMBOL_CFI)) ? SYMBOL_CFI : 0;
}

const char *symbol_prefix(uint32_t flags)
{
	if (flags & SYMBOL_PFX)
		return "__pfx_";
	return flags & SYMBOL_CFI ? "__cfi_" : "";
}

void code_nokprobe_ranges(struct codec *codec, nokprobe_vec *nokprobe)
{
	uint64_t end = 0;

	code_length(codec, nokprobe);
	vec_each (barred, nokprobe) {
		code_after(codec, &barred->start, end);
		code_after(codec, &barred->end, barred->start);
		code_u32(codec, &barred->reason);
		end = barred->end;
	}
}
