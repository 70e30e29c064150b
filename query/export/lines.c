/*
 * Line tables. Each range of a body is a sequence of its own, and its rows are written in their
 * order, so each has the view that it had.
 */
#include "query/export/unit.h"
#include "schema/base/text.h"
#include "schema/export.h"

enum { LINE_BASE = -5, LINE_RANGE = 14, OPCODE_BASE = DW_LNS_set_isa + 1 };

/* The registers of the machine that will run the program. */
struct machine {
	uint64_t address;
	uint32_t file, line, verdict;
	bool is_statement;
};

uint32_t file_of_path(struct unit_writer *writer, const char *path)
{
	struct line_table *table = &writer->lines;
	uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(table->numbers, path));

	if (number)
		return number;
	vec_push(writer->output->arena, &table->paths, path);
	g_hash_table_insert(table->numbers, (gpointer)path, GUINT_TO_POINTER(table->paths.count));
	return table->paths.count;
}

uint32_t file_of_index(struct unit_writer *writer, uint32_t file)
{
	struct line_table *table = &writer->lines;

	if (!table->last_number || file != table->last_file)
		table->last_number = file_of_path(writer, store_path_of(writer->store, file));
	table->last_file = file;
	return table->last_number;
}

static uint32_t verdict_of(const struct unit_writer *writer, const struct row *row)
{
	const struct module *module = writer->output->module;
	uint32_t verdict = row->flags & ROW_CONTINUES ? VERDICT_CONTINUES : 0;

	if (!(row->flags & ROW_STATEMENT))
		return 0;

	const struct doubt *doubt =
		store_doubt(module, (struct view_address){ row->address, row->view });

	if (doubt)
		return verdict | VERDICT_DOUBTED | doubt->lead_in << VERDICT_LEAD_IN_SHIFT;
	return store_has_doubts(module, row->address) ? verdict : verdict | VERDICT_DOUBTED;
}

static void put_operation(struct buffer *out, uint8_t opcode, uint64_t operand)
{
	put_byte(out, opcode);
	put_uint(out, operand);
}

static void put_extended(struct buffer *out, uint8_t opcode, unsigned operand_size)
{
	put_operation(out, 0, 1 + operand_size);
	put_byte(out, opcode);
}

/* One special opcode moves both the address and the line, if the steps are small. */
static void put_steps(struct buffer *out, uint64_t bytes, int64_t lines)
{
	if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
		put_byte(out, DW_LNS_advance_line);
		put_sleb(out, lines);
		lines = 0;
	}

	uint64_t opcode = OPCODE_BASE + (uint64_t)(lines - LINE_BASE);

	if (bytes > (UINT8_MAX - opcode) / LINE_RANGE) {
		put_operation(out, DW_LNS_advance_pc, bytes);
		bytes = 0;
	}
	put_byte(out, (uint8_t)(opcode + bytes * LINE_RANGE));
}

static void put_row(struct unit_writer *writer, struct machine *machine, const struct row *row)
{
	struct buffer *out = &writer->lines.program.bytes;
	struct machine next = { row->address, file_of_index(writer, row->file), row->line,
				verdict_of(writer, row), row->flags & ROW_STATEMENT };

	if (next.file != machine->file)
		put_operation(out, DW_LNS_set_file, next.file);
	if (next.verdict != machine->verdict)
		put_operation(out, DW_LNS_set_isa, next.verdict);
	if (next.is_statement != machine->is_statement)
		put_byte(out, DW_LNS_negate_stmt);
	if (row->flags & ROW_PROLOGUE_END)
		put_byte(out, DW_LNS_set_prologue_end);
	put_steps(out, next.address - machine->address, (int64_t)next.line - machine->line);
	*machine = next;
}

static void put_sequence(struct unit_writer *writer, struct range range)
{
	const row_vec *rows = &writer->body->rows;
	struct chunk *program = &writer->lines.program;
	uint32_t first = vec_rank(rows, address, range.start),
		 end = vec_rank(rows, address, range.end);

	if (first >= end)
		return;

	struct machine machine = { rows->at[first].address, .file = 1, .line = 1,
				   .is_statement = true };

	put_extended(&program->bytes, DW_LNE_set_address, writer->output->arch->word);
	put_address(writer->output, program, machine.address, NULL);
	for (uint32_t i = first; i < end; i++)
		put_row(writer, &machine, &rows->at[i]);
	put_operation(&program->bytes, DW_LNS_advance_pc, range.end - machine.address);
	put_extended(&program->bytes, DW_LNE_end_sequence, 0);
}

void lines_add_body(struct unit_writer *writer, uint32_t number)
{
	vec_each (range, &writer->body->scopes.at->ranges)
		put_sequence(writer, plan_own_range(writer->plan, number, *range));
}

static void put_line_string(struct output *output, struct buffer *out, const char *text)
{
	put_fixed(output, out, string_offset(output, DEBUG_LINE_STR, text), 4);
}

/* Directory 0 is the unit's own. */
static uint32_t directory_of(struct unit_writer *writer, string_vec *directories, const char *path)
{
	size_t length = (size_t)(path_base(path) - path);

	if (length <= 1)
		return 0;
	for (uint32_t i = 1; i < directories->count; i++)
		if (!strncmp(directories->at[i], path, length - 1) &&
		    !directories->at[i][length - 1])
			return i;
	vec_push(writer->scratch, directories,
		 arena_strndup(writer->output->arena, path, length - 1));
	return directories->count - 1;
}

static void put_files(struct unit_writer *writer, struct buffer *out, const char *unit_name)
{
	const string_vec *paths = &writer->lines.paths;
	struct buffer files = { .arena = writer->scratch };
	string_vec directories = { 0 };

	vec_push(writer->scratch, &directories, writer->directory);
	for (uint32_t i = 0; i <= paths->count; i++) {
		const char *path = i ? paths->at[i - 1] : unit_name;
		uint32_t directory = directory_of(writer, &directories, path);

		put_line_string(writer->output, &files, directory ? path_base(path) : path);
		put_uint(&files, directory);
	}
	put_raw(out, (uint8_t[]){ 1, DW_LNCT_path, DW_FORM_line_strp }, 3);
	put_uint(out, directories.count);
	vec_each (directory, &directories)
		put_line_string(writer->output, out, *directory);
	put_raw(out,
		(uint8_t[]){ 2, DW_LNCT_path, DW_FORM_line_strp, DW_LNCT_directory_index,
			     DW_FORM_udata },
		5);
	put_uint(out, 1 + paths->count);
	put_raw(out, files.at, files.size);
}

void lines_finish(struct unit_writer *writer, const char *unit_name)
{
	/* Instructions of one byte and one operation, statements by default, and the operands'
	 * counts. */
	static const uint8_t settings[] = {
		1, 1, 1, (uint8_t)LINE_BASE, LINE_RANGE, OPCODE_BASE, 0, 1, 1, 1, 1, 0, 0, 0, 1,
		0, 0, 1
	};
	struct output *output = writer->output;
	struct line_table *table = &writer->lines;
	struct chunk *section = &output->sections[DEBUG_LINE];
	uint32_t whole = length_reserve(output, section);

	put_fixed(output, &section->bytes, 5, 2);
	put_byte(&section->bytes, output->arch->word);
	put_byte(&section->bytes, 0);

	uint32_t header = length_reserve(output, section);

	put_raw(&section->bytes, settings, sizeof(settings));
	put_files(writer, &section->bytes, unit_name);
	length_fill(output, section, header);
	chunk_move(section, &table->program);
	length_fill(output, section, whole);
	g_hash_table_remove_all(table->numbers);
	table->paths.count = table->last_number = 0;
}
