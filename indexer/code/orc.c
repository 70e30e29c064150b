/*
 * The kernel's assembly has no call frame information, and every stack starts or passes there. The
 * kernel unwinds it with ORC, a table that says for each range of code where the caller's frame is.
 * A tool has to know each version of that table, so here it becomes DWARF, which all can read.
 *
 * Linux 6.4 added .orc_header, and gave an entry its present layout. Later releases have numbered
 * the registers anew, so the numbering is told from the rule at a function's first instruction.
 */
#include "indexer/code/orc.h"

#include <dwarf.h>
#include <elf.h>

#include "schema/base/text.h"

enum { ENTRY_SIZE = 6 };
enum orc_type { ORC_UNDEFINED, ORC_END_OF_STACK, ORC_CALL, ORC_REGISTERS, ORC_INTERRUPT_FRAME };
enum { ORC_NO_REGISTER = 0, ORC_BP = 4, ORC_SP_INDIRECT = 9 };
enum { RBP = 6, RSP = 7, RIP = 16 }; /* DWARF's numbers */

struct orc_entry {
	uint64_t address;
	int16_t sp_offset, bp_offset;
	uint8_t sp_register, bp_register, type;
	bool is_signal;
};

struct table {
	struct image *image;
	struct arena *arena;
	VEC(struct orc_entry) entries; /* by address */
	unsigned sp, caller_sp;	       /* ORC's numbers */
	uint32_t first_start; /* the position of the start for calls; that for signals follows */
};

/* An undefined entry ends the code before it, so it gives way to another at its address. */
static int compare_entries(const void *first, const void *second)
{
	const struct orc_entry *a = first, *b = second;

	return a->address != b->address ? ORDER(a->address, b->address) : ORDER(a->type, b->type);
}

static void read_entries(struct table *table, const struct section *entries,
			 const struct section *addresses)
{
	const struct image *image = table->image;
	struct cursor in = cursor_over(image_bytes(image, entries->address));
	struct cursor offsets = cursor_over(image_bytes(image, addresses->address));
	bool is_linked = !(image->record.object.flags & OBJECT_MODULE), is_sorted = true;
	uint64_t previous = 0;

	table->entries.at = g_new0(struct orc_entry, in.left / ENTRY_SIZE);
	for (uint64_t at = addresses->address; in.left >= ENTRY_SIZE; at += 4) {
		/* vmlinux has half a million, and no relocation to look for. */
		uint64_t address =
			is_linked ? at + (uint64_t)sign_extend(get_fixed(&offsets, 4, false), 32)
				  : image_relative(image, at);
		uint64_t bits = get_fixed(&in, ENTRY_SIZE, false);

		table->entries.at[table->entries.count++] =
			(struct orc_entry){ .address = address,
					    .sp_offset = (int16_t)bits,
					    .bp_offset = (int16_t)(bits >> 16),
					    .sp_register = bits >> 32 & 15,
					    .bp_register = bits >> 36 & 15,
					    .type = bits >> 40 & 7,
					    .is_signal = bits >> 43 & 1 };
		is_sorted &= previous <= address;
		previous = address;
	}

	/* The build sorts the table of vmlinux, and the kernel that of a module. */
	if (!is_sorted)
		vec_sort(&table->entries, compare_entries);
}

static void free_entries(struct table *table)
{
	g_free(table->entries.at);
}

/* At its first instruction, a function has only the return address on the stack. */
static bool find_numbering(struct table *table)
{
	vec_each (entry, &table->entries) {
		if (entry->type != ORC_CALL || entry->sp_offset != 8)
			continue;
		table->sp = entry->sp_register;
		table->caller_sp = table->sp == 5 ? 1 : 8;
		return table->sp == 5 || table->sp == 3;
	}
	return false;
}

static void put_saved(struct buffer *out, uint8_t reg, int64_t offset)
{
	put_byte(out, DW_CFA_offset_extended_sf);
	put_byte(out, reg);
	put_sleb(out, offset);
}

static void put_rule(struct buffer *out, uint8_t rule, uint8_t reg)
{
	put_byte(out, rule);
	put_byte(out, reg);
}

/* False for the few rules that only realigned stacks have. */
static bool put_frame_address(const struct table *table, struct buffer *out, struct orc_entry entry)
{
	if (entry.sp_register == ORC_SP_INDIRECT && entry.sp_offset >= 0 &&
	    entry.sp_offset < 0x80) {
		put_byte(out, DW_CFA_def_cfa_expression);
		put_bytes(out, (struct bytes){ (uint8_t[]){ DW_OP_breg7, 0, DW_OP_deref,
							    DW_OP_plus_uconst,
							    (uint8_t)entry.sp_offset },
					       5 });
		return true;
	}
	put_rule(out, DW_CFA_def_cfa_sf, entry.sp_register == ORC_BP ? RBP : RSP);
	put_sleb(out, entry.sp_offset);
	return entry.sp_register == ORC_BP || entry.sp_register == table->sp;
}

static bool put_saved_registers(const struct table *table, struct buffer *out,
				struct orc_entry entry)
{
	/* The general registers, in the order of struct pt_regs. */
	static const uint8_t saved[] = { 15, 14, 13, 12, RBP, 3, 11, 10, 9, 8, 0, 2, 1, 4, 5 };
	int64_t interrupt_frame = entry.type == ORC_REGISTERS ? 8 * (COUNT_OF(saved) + 1) : 0;

	if (entry.type == ORC_CALL) {
		put_saved(out, RIP, -8);
		if (entry.bp_register == table->caller_sp)
			put_saved(out, RBP, entry.bp_offset);
		else if (entry.bp_register == ORC_NO_REGISTER)
			put_rule(out, DW_CFA_same_value, RBP);
		return true;
	}
	for (unsigned i = 0; i < COUNT_OF(saved); i++) {
		if (entry.type == ORC_REGISTERS)
			put_saved(out, saved[i], 8 * (int64_t)i);
		else
			put_rule(out, DW_CFA_same_value, saved[i]);
	}
	put_saved(out, RIP, interrupt_frame);
	put_saved(out, RSP, interrupt_frame + 24);
	return entry.type == ORC_REGISTERS || entry.type == ORC_INTERRUPT_FRAME;
}

static void add_range(struct table *table, struct range range, struct orc_entry entry)
{
	struct buffer rules = { .arena = table->arena };

	if (entry.type == ORC_END_OF_STACK)
		put_rule(&rules, DW_CFA_undefined, RSP);
	if (entry.type == ORC_END_OF_STACK ||
	    (put_frame_address(table, &rules, entry) && put_saved_registers(table, &rules, entry)))
		vec_push(table->arena, &table->image->record.unwind.entries,
			 (struct unwind_entry){ range.start, range.end - range.start,
						table->first_start + entry.is_signal,
						buffer_bytes(&rules) });
}

/* ORC does not say where assembly has put the other registers, so they start out as lost. */
static void add_starts(struct table *table)
{
	static const uint8_t lost[] = { DW_CFA_def_cfa,
					RSP,
					8,
					DW_CFA_undefined,
					RIP,
					DW_CFA_undefined,
					3,
					DW_CFA_undefined,
					RBP,
					DW_CFA_undefined,
					12,
					DW_CFA_undefined,
					13,
					DW_CFA_undefined,
					14,
					DW_CFA_undefined,
					15 };
	struct unwind_page *rules = &table->image->record.unwind;

	table->first_start = rules->starts.count;
	vec_push(table->arena, &rules->starts,
		 (struct unwind_start){ "", 1, 1, RIP, { lost, sizeof(lost) } });
	vec_push(table->arena, &rules->starts,
		 (struct unwind_start){ "S", 1, 1, RIP, { lost, sizeof(lost) } });
}

static const struct section *section_named(const struct image *image, const char *name)
{
	vec_each (section, &image->record.object.sections)
		if (text_is(section->name, name))
			return section;
	return NULL;
}

/* Takes off the range what the first `known` entries have. Ranges must come in order, with one
 * `next`. */
static struct range uncovered(const struct unwind_page *rules, uint32_t known, uint32_t *next,
			      struct range range)
{
	while (*next < known && rules->entries.at[*next].address <= range.start)
		(*next)++;
	if (*next)
		range.start = MAX(range.start, rules->entries.at[*next - 1].address +
						       rules->entries.at[*next - 1].size);
	if (*next < known)
		range.end = MIN(range.end, rules->entries.at[*next].address);
	return range;
}

/* Inline assembly switches to the stack for interrupts, and the compiler's rules do not know. */
static void cut_at_stack_switches(const struct table *table)
{
	struct unwind_page *rules = &table->image->record.unwind;

	vec_each (orc, &table->entries) {
		if (orc->sp_register != ORC_SP_INDIRECT)
			continue;

		uint64_t address = orc->address;
		uint32_t before = vec_rank(&rules->entries, address, address);

		if (before) {
			struct unwind_entry *entry = &rules->entries.at[before - 1];

			entry->size = MIN(entry->size, address - entry->address);
		}
	}
}

void orc_add_rules(struct image *image, struct arena *arena)
{
	const struct section *entries = section_named(image, ".orc_unwind"),
			     *addresses = section_named(image, ".orc_unwind_ip");
	uint32_t known = image->record.unwind.entries.count, next = 0;

	if (image->arch->machine != EM_X86_64 || !entries || !addresses ||
	    !section_named(image, ".orc_header"))
		return;

	struct table table = { .image = image, .arena = arena };
	DEFER(free_entries, &table);

	read_entries(&table, entries, addresses);
	if (!find_numbering(&table))
		return;
	add_starts(&table);
	cut_at_stack_switches(&table);
	image->record.detail.flags |= DETAIL_UNWINDS_ALL;

	for (uint32_t i = 0; i + 1 < table.entries.count; i++) {
		struct orc_entry entry = table.entries.at[i];
		struct range range = { entry.address, table.entries.at[i + 1].address };

		if (entry.type == ORC_UNDEFINED)
			continue;
		range = uncovered(&image->record.unwind, known, &next, range);
		if (range.start < range.end && range.end != NO_ADDRESS &&
		    image_is_code(image, range.start))
			add_range(&table, range, entry);
	}
}
