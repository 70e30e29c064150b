#include "indexer/image.h"

uint64_t image_address(const struct image *image, uint64_t linked)
{
	const struct object *object = &image->record.object;
	uint64_t address = linked - object->base;

	if (address <= MAX_ADDRESS &&
	    (object_section(object, address) || object_section(object, address - 1)))
		return address;
	return NO_ADDRESS;
}

bool image_is_code(const struct image *image, uint64_t address)
{
	const struct section *section = object_section(&image->record.object, address);

	return section && section->flags & SECTION_CODE;
}

struct bytes image_bytes(const struct image *image, uint64_t address)
{
	const struct object *object = &image->record.object;
	const struct section *section = object_section(object, address);

	if (!section)
		return (struct bytes){ 0 };

	struct cursor in = cursor_over(image->content[section - object->sections.at]);

	get_raw(&in, address - section->address);
	return get_raw(&in, in.left);
}

const struct relocation *image_relocation(const struct image *image, uint64_t start, uint64_t end)
{
	uint32_t rank = vec_rank(&image->relocations, address, start);

	if (rank < image->relocations.count && image->relocations.at[rank].address < end)
		return &image->relocations.at[rank];
	return NULL;
}

static uint64_t follow(const struct image *image, uint64_t address, bool relative)
{
	const struct relocation *relocation = image_relocation(image, address, address + 1);

	if (relocation)
		return relocation->target;

	struct cursor in = cursor_over(image_bytes(image, address));
	uint64_t value = get_fixed(&in, relative ? 4 : image->arch->word, image->arch->big_endian);

	if (relative)
		value = image->record.object.base + address + (uint64_t)sign_extend(value, 32);
	return in.bad ? NO_ADDRESS : image_address(image, value);
}

uint64_t image_pointer(const struct image *image, uint64_t address)
{
	return follow(image, address, false);
}

uint64_t image_relative(const struct image *image, uint64_t address)
{
	return follow(image, address, true);
}

const struct aliases *image_aliases(const struct image *image, uint64_t address)
{
	uint32_t rank = vec_rank(&image->record.alias_groups, address, address + 1);

	return rank ? &image->record.alias_groups.at[rank - 1] : NULL;
}

uint64_t image_aliases_end(const struct image *image, const struct aliases *aliases)
{
	const struct section *section = object_section(&image->record.object, aliases->address);
	uint64_t end = section ? section->address + section->size : aliases->address;

	return aliases != vec_last(&image->record.alias_groups) && aliases[1].address < end
		       ? aliases[1].address
		       : end;
}

uint64_t image_symbol(const struct image *image, const char *name)
{
	const struct aliases *aliases = g_hash_table_lookup(image->aliases_by_name, name);

	return aliases ? aliases->address : NO_ADDRESS;
}
