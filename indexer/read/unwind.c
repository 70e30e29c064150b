#include "indexer/read/unwind.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "indexer/code/orc.h"
#include "schema/base/text.h"

/* A CIE that was understood. */
struct known_start {
	uint64_t offset;
	uint32_t position;
};

struct table {
	struct image *image;
	struct arena *arena;
	struct bytes bytes;
	uint64_t address; /* of .eh_frame, or NO_ADDRESS for .debug_frame */
	VEC(struct known_start) starts;
};

static bool starts_agree(const struct unwind_start *a, const struct unwind_start *b)
{
	return text_is(a->augmentation, b->augmentation) &&
	       a->code_alignment == b->code_alignment && a->data_alignment == b->data_alignment &&
	       a->return_register == b->return_register &&
	       bytes_equal(a->instructions, b->instructions);
}

/* C needs no personality routine, so a kernel's .eh_frame has only 32-bit relative addresses. */
static const char *plain_augmentation(const struct table *table, const Dwarf_CIE *cie)
{
	const char *letters = cie->augmentation;

	if (table->address != NO_ADDRESS) {
		if (!starts_with(letters, "zR") || cie->augmentation_data_size != 1 ||
		    *cie->augmentation_data != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
			return NULL;
		letters += strlen("zR");
	}
	return letters[strspn(letters, "SB")] ? NULL : letters;
}

/* Each unit brings its own CIE, and nearly all are alike. */
static void add_start(struct table *table, uint64_t offset, const Dwarf_CIE *cie)
{
	enum { MOST_STARTS = 1024 };
	struct unwind_page *rules = &table->image->record.unwind;
	struct unwind_start start = { plain_augmentation(table, cie),
				      cie->code_alignment_factor,
				      cie->data_alignment_factor,
				      cie->return_address_register,
				      { cie->initial_instructions,
					(size_t)(cie->initial_instructions_end -
						 cie->initial_instructions) } };
	uint32_t position = 0;

	if (!start.augmentation)
		return;
	while (position < rules->starts.count && !starts_agree(&start, &rules->starts.at[position]))
		position++;
	if (position == MOST_STARTS)
		return;
	if (position == rules->starts.count)
		vec_push(table->arena, &rules->starts, start);
	vec_push(table->arena, &table->starts, (struct known_start){ offset, position });
}

static void add_entry(struct table *table, const Dwarf_FDE *fde)
{
	struct image *image = table->image;
	uint32_t rank = vec_rank(&table->starts, offset, fde->CIE_pointer);
	struct cursor in =
		cursor_over((struct bytes){ fde->start, (size_t)(fde->end - fde->start) });
	unsigned width = table->address == NO_ADDRESS ? image->arch->word : 4;
	uint64_t linked = get_fixed(&in, width, image->arch->big_endian);
	struct unwind_entry entry = { .size = get_fixed(&in, width, image->arch->big_endian) };

	if (rank == table->starts.count || table->starts.at[rank].offset != fde->CIE_pointer)
		return;
	if (table->address == NO_ADDRESS) {
		entry.address = image_address(image, linked);
	} else {
		entry.address = image_relative(
			image, table->address + (uint64_t)(fde->start - table->bytes.at));
		get_bytes(&in); /* the data of the augmentation */
	}
	entry.start = table->starts.at[rank].position;
	entry.instructions = get_raw(&in, in.left);

	/* The linker leaves the rules of discarded code at address 0. */
	if (!in.bad && entry.size && image_is_code(image, entry.address))
		vec_push(table->arena, &image->record.unwind.entries, entry);
}

static void read_table(struct table table, Elf *elf)
{
	const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);
	Elf_Data data = { .d_buf = (void *)table.bytes.at, .d_size = table.bytes.size };
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off offset = 0, next;
	     data.d_size &&
	     dwarf_next_cfi(ident, &data, table.address != NO_ADDRESS, offset, &next, &entry) == 0;
	     offset = next) {
		if (dwarf_cfi_cie_p(&entry))
			add_start(&table, offset, &entry.cie);
		else
			add_entry(&table, &entry.fde);
	}
}

static int compare_entries(const void *first, const void *second)
{
	const struct unwind_entry *a = first, *b = second;

	if (a->address != b->address)
		return ORDER(a->address, b->address);
	return a->size != b->size ? ORDER(a->size, b->size)
				  : ORDER(a->instructions.size, b->instructions.size);
}

void unwind_read(struct image *image, Elf *elf, struct bytes debug_frame, struct arena *arena)
{
	const struct object *object = &image->record.object;

	/* RISC-V relocates even the instructions of a module's table, and nothing has done that. */
	bool is_usable = image->arch->machine != EM_RISCV || !(object->flags & OBJECT_MODULE);

	read_table((struct table){ image, arena, debug_frame, NO_ADDRESS, { 0 } }, elf);
	vec_each (section, &object->sections)
		if (is_usable && text_is(section->name, ".eh_frame"))
			read_table((struct table){ image,
						   arena,
						   image_bytes(image, section->address),
						   section->address,
						   { 0 } },
				   elf);
	vec_sort(&image->record.unwind.entries, compare_entries);
	orc_add_rules(image, arena);
	vec_sort(&image->record.unwind.entries, compare_entries);
}
