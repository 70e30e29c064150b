#include "indexer/read/reader.h"

static uint64_t unit_offset(Dwarf_Die *die, unsigned code)
{
	Dwarf_Attribute found;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr(die, code, &found), &value);
	return value;
}

static const char *unit_text(struct context *context, unsigned code)
{
	Dwarf_Attribute found;
	const char *text = dwarf_formstring(dwarf_attr(&context->skeleton, code, &found));

	if (!text)
		text = dwarf_formstring(dwarf_attr(&context->die, code, &found));
	return text ? text : "";
}

/* A split unit has its own location lists, and leaves lines and addresses to its skeleton. */
static void find_sections(struct reader *reader, struct context *context)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(context->die.cu);

	context->sections = reader->binary->sections;
	if (dwarf == reader->dwarf)
		return;

	struct debug_sections own = debug_sections_of(dwarf_getelf(dwarf));

	if (context->unit_type == DW_UT_split_compile) {
		context->sections.info = own.info;
		context->sections.loc = own.loc;
		context->sections.loclists = own.loclists;
		context->loclists_base = context->offset_size == 4 ? 12 : 20; /* past the header */
	} else {
		context->sections = own;
	}
}

static void find_number(struct reader *reader, struct context *context)
{
	const u64_vec *units = &reader->binary->units;
	uint64_t offset = dwarf_dieoffset(&context->skeleton);
	uint32_t rank = u64s_rank(units, offset);

	context->numbered = dwarf_cu_getdwarf(context->skeleton.cu) == reader->dwarf &&
			    context->unit_type != DW_UT_type && rank < units->count &&
			    units->at[rank] == offset;
	context->number = context->numbered ? rank : reader->unit.number;
}

/* `skeleton` is NULL unless the unit is split. */
static struct context *context_new(struct reader *reader, Dwarf_CU *cu, const Dwarf_Die *skeleton)
{
	struct context *context = arena_new(&reader->scratch, struct context);

	dwarf_cu_info(cu, &context->version, &context->unit_type, &context->die, NULL, NULL,
		      &context->address_size, &context->offset_size);
	context->skeleton = skeleton ? *skeleton : context->die;
	context->addr_base = unit_offset(&context->skeleton, DW_AT_addr_base) |
			     unit_offset(&context->skeleton, DW_AT_GNU_addr_base);
	context->loclists_base = unit_offset(&context->die, DW_AT_loclists_base);
	context->directory = unit_text(context, DW_AT_comp_dir);
	context->name = unit_text(context, DW_AT_name);
	dwarf_lowpc(&context->skeleton, &context->base_address);
	find_sections(reader, context);
	find_number(reader, context);
	context->flaws = producer_flaws(unit_text(context, DW_AT_producer), &context->sections);

	/* An export's locations were mended when its original was indexed. */
	if (reader->binary->is_export)
		context->flaws &= FLAW_FEW_STRUCTS | FLAW_UNTOLD_CONVENTIONS;
	context->is_rust = dwarf_srclang(&context->die) == DW_LANG_Rust;
	g_hash_table_insert(reader->contexts, cu, context);
	return context;
}

struct context *context_of(struct reader *reader, Dwarf_CU *cu)
{
	struct context *context = reader->context->die.cu == cu
					  ? reader->context
					  : g_hash_table_lookup(reader->contexts, cu);

	return context ? context : context_new(reader, cu, NULL);
}

bool context_begin(struct reader *reader, Dwarf_Die *unit, uint32_t number)
{
	Dwarf_Die split = { 0 };
	Dwarf_Off end = 0;
	uint8_t type;

	reader->unit.number = number;
	dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	reader->context = type == DW_UT_skeleton && split.addr
				  ? context_new(reader, split.cu, unit)
				  : context_new(reader, unit->cu, NULL);

	Dwarf_Die *die = &reader->context->die;
	Dwarf_Off offset = dwarf_dieoffset(die);
	size_t header_size;

	struct bytes info = reader->context->sections.info;

	/* A damaged length must not size the memo; DIEs beyond it go to the hash table. */
	if (dwarf_next_unit(dwarf_cu_getdwarf(die->cu), offset - dwarf_cuoffset(die), &end,
			    &header_size, NULL, NULL, NULL, NULL, NULL, NULL) == 0 &&
	    end > offset && end <= info.size && die->addr == info.at + offset)
		reader->unit_size = MIN(end - offset, 16 << 20);
	if (reader->unit_size > reader->memo_size) {
		g_free(reader->memo);
		reader->memo_size = MAX(reader->unit_size, 2 * reader->memo_size);
		reader->memo = g_new0(uint32_t, reader->memo_size);
	}
	return type != DW_UT_skeleton || split.addr;
}

uint64_t context_address(struct reader *reader, const struct context *context, uint64_t index)
{
	struct cursor in = cursor_over(context->sections.addr);

	get_raw(&in, context->addr_base + index * context->address_size);

	uint64_t address = get_fixed(&in, context->address_size, reader->image->arch->big_endian);

	return in.bad ? reader_fail(reader, "an index is outside .debug_addr") : address;
}
