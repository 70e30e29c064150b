/*
 * Runs a unit's line program.
 *
 * libdw could, but it sorts the rows by address, and a view is a count of rows
 * that starts again where the program sets the address. Functions that touch
 * leave rows at one address on both sides of such a reset, and counting across
 * it would read variables as of the wrong statement.
 */
#include "indexer/read/reader.h"

struct sequence {
	uint64_t address;
	uint32_t first, end; /* rows */
};

struct machine {
	struct reader *reader;
	const struct line_program *program;
	struct cursor in;
	struct row row; /* the next one, with a link-time address */
	uint32_t first; /* the current sequence's first row */
	row_vec rows;
	VEC(struct sequence) sequences;
};

static void reset(struct machine *machine)
{
	machine->row =
		(struct row){ .file = 1,
			      .line = 1,
			      .flags = machine->program->default_is_statement ? ROW_STATEMENT : 0 };
	machine->first = machine->rows.count;
}

static void advance(struct machine *machine, uint64_t bytes)
{
	machine->row.address += bytes;
	if (bytes)
		machine->row.view = 0;
}

static void emit(struct machine *machine)
{
	if (machine->row.view < MAX_VIEW) {
		vec_push(&machine->reader->scratch, &machine->rows, machine->row);
		machine->row.view++;
	}
	machine->row.flags &= ROW_STATEMENT;
}

/* Rows at or past the end of the code before them describe no instruction of it. */
static void cut_at(struct machine *machine, uint64_t address)
{
	while (machine->rows.count > machine->first && vec_last(&machine->rows)->address == address)
		machine->rows.count--;
}

static void end_sequence(struct machine *machine)
{
	if (machine->rows.count == machine->first)
		return;

	const struct image *image = machine->reader->image;
	uint64_t address = image_address(image, machine->rows.at[machine->first].address);

	/* The linker leaves the lines of discarded code at address 0. */
	if (image_is_code(image, address))
		vec_push(&machine->reader->scratch, &machine->sequences,
			 (struct sequence){ address, machine->first, machine->rows.count });
	machine->first = machine->rows.count;
}

static void run_extended(struct machine *machine)
{
	struct cursor operands = cursor_over(get_bytes(&machine->in));
	uint8_t opcode = get_byte(&operands);

	if (opcode == DW_LNE_end_sequence) {
		cut_at(machine, machine->row.address);
		end_sequence(machine);
		reset(machine);
	} else if (opcode == DW_LNE_set_address) {
		uint64_t address = get_fixed(&operands, (unsigned)operands.left,
					     machine->reader->image->arch->big_endian);

		cut_at(machine, address);
		end_sequence(machine);
		machine->row.address = address;
		machine->row.view = 0;
	}
}

static void run_standard(struct machine *machine, uint8_t opcode)
{
	const struct line_program *program = machine->program;
	struct cursor *in = &machine->in;

	switch (opcode) {
	case DW_LNS_copy:
		emit(machine);
		break;
	case DW_LNS_advance_pc:
		advance(machine, get_uint(in) * program->address_step);
		break;
	case DW_LNS_advance_line:
		machine->row.line += (uint32_t)get_sleb(in);
		break;
	case DW_LNS_set_file:
		machine->row.file = (uint32_t)get_uint(in);
		break;
	case DW_LNS_set_column:
		machine->row.column = (uint16_t)get_uint(in);
		break;
	case DW_LNS_set_isa: {
		uint64_t verdict = get_uint(in);

		if (machine->reader->binary->is_export)
			machine->row.column = (uint16_t)verdict;
		break;
	}
	case DW_LNS_negate_stmt:
		machine->row.flags ^= ROW_STATEMENT;
		break;
	case DW_LNS_const_add_pc:
		advance(machine, (uint64_t)(255U - program->opcode_base) / program->line_range *
					 program->address_step);
		break;
	case DW_LNS_fixed_advance_pc:
		advance(machine, get_fixed(in, 2, machine->reader->image->arch->big_endian));
		break;
	case DW_LNS_set_prologue_end:
		machine->row.flags |= ROW_PROLOGUE_END;
		break;
	default:
		for (unsigned i = 0; i < program->operand_counts.at[opcode - 1]; i++)
			get_uint(in);
	}
}

static int compare_sequences(const void *a, const void *b)
{
	const struct sequence *x = a, *y = b;

	return x->address != y->address ? ORDER(x->address, y->address) : ORDER(x->first, y->first);
}

/* Puts the sequences in order. Where two overlap, as folded functions do, the first stays. */
static void gather_rows(struct machine *machine)
{
	struct reader *reader = machine->reader;
	row_vec *rows = &reader->rows;

	vec_sort(&machine->sequences, compare_sequences);
	rows->at = arena_alloc(&reader->scratch, machine->rows.count * sizeof(struct row));
	vec_each (sequence, &machine->sequences) {
		if (rows->count && sequence->address <= vec_last(rows)->address)
			continue;
		for (uint32_t i = sequence->first; i < sequence->end; i++) {
			struct row row = machine->rows.at[i];

			row.address -= reader->image->record.object.base;
			if (rows->count && row.address < vec_last(rows)->address)
				break;
			rows->at[rows->count++] = row;
		}
	}
	reader->row_taken = arena_array(&reader->scratch, bool, rows->count);
}

void lines_read(struct reader *reader)
{
	const struct line_program *program = &reader->context->program;

	files_read_header(reader, reader->context);

	struct machine machine = { .reader = reader,
				   .program = program,
				   .in = cursor_over(program->code) };

	reset(&machine);
	while (machine.in.left) {
		uint8_t opcode = get_byte(&machine.in);

		if (opcode >= program->opcode_base) {
			unsigned special = opcode - program->opcode_base;

			advance(&machine,
				(uint64_t)(special / program->line_range) * program->address_step);
			machine.row.line += (uint32_t)(program->line_base +
						       (int)(special % program->line_range));
			emit(&machine);
		} else if (opcode) {
			run_standard(&machine, opcode);
		} else {
			run_extended(&machine);
		}
	}
	if (machine.in.bad)
		reader_fail(reader, "its line program is damaged");
	gather_rows(&machine);
}

static int compare_ranges(const void *a, const void *b)
{
	return ORDER(((const struct range *)a)->start, ((const struct range *)b)->start);
}

void lines_take(struct reader *reader, struct body *body)
{
	__typeof__(body->scopes.at->ranges) ranges = body->scopes.at->ranges;
	uint32_t taken_to = 0, count = 0;

	/* Turn a copy of the ranges into disjoint runs of rows. */
	vec_detach(&reader->scratch, &ranges);
	vec_sort(&ranges, compare_ranges);
	vec_each (range, &ranges) {
		range->start = MAX(vec_rank(&reader->rows, address, range->start), taken_to);
		range->end = taken_to =
			(uint32_t)MAX(vec_rank(&reader->rows, address, range->end), range->start);
		count += (uint32_t)(range->end - range->start);
	}
	body->rows.at = arena_alloc(&reader->batch->arena, count * sizeof(struct row));
	vec_each (range, &ranges) {
		for (uint64_t i = range->start; i < range->end; i++) {
			struct row row = reader->rows.at[i];

			row.file = file_numbered(reader, reader->context, row.file);
			body->rows.at[body->rows.count++] = row;
			reader->row_taken[i] = true;
		}
	}
}
