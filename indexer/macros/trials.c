/*
 * Each trial is one line after the headers' code, so an error's line number says which to drop.
 * A first run only parses them, each in a function of its own, where no error can hide another.
 * The second compiles the rest into data, which is read from the object file.
 */
#include "indexer/macros/trials.h"

#include "indexer/read/elf_file.h"
#include "schema/macro.h"

#define SECTION ".probedex"

/* A row of the section is these, each in 8 bytes. */
enum { ROW_TRIAL, ROW_PASSED, ROW_VALUE, ROW_SIZE, ROW_SIGNED, ROW_FIELDS };

static void put_check(struct buffer *source, uint32_t number, const struct trial *trial)
{
	if (trial->takes)
		put_source(source,
			   "static inline int probedex_%u(struct %s *" ACCESSOR_PARAMETER
			   ") { return %s; }",
			   number, trial->takes, trial->text);
	else
		put_source(source, "static inline void probedex_%u(void) { (void)((%s) %% 1); }",
			   number, trial->text);
}

/* Only an integer has a remainder, so the check has dropped all else. */
static void put_row(struct buffer *source, uint32_t number, const struct trial *trial)
{
	const char *text = trial->text;

	put_source(
		source,
		"__attribute__((section(\"" SECTION
		"\"), aligned(8))) unsigned long long probedex_%u[] = { %u, __builtin_constant_p(%s), __builtin_constant_p(%s) ? (%s) : 0, sizeof(%s), (__typeof__(%s))-1 < 0 };",
		number, number, text, text, text, text, text);
}

/* The row is in code that is left only if the condition folds. */
static void put_proof(struct buffer *source, uint32_t number, const struct trial *trial)
{
	put_source(
		source,
		"void probedex_%u(struct %s *" ACCESSOR_PARAMETER
		") { int holds = %s; if (__builtin_constant_p(holds) && holds) __asm__ volatile(\".pushsection " SECTION
		", \\\"aw\\\"; .balign 8; .8byte %u, 1, 0, 0, 0; .popsection\"); }",
		number, trial->takes, trial->text, number);
}

static struct bytes source_of(const trial_vec *trials, const bool *dropped, enum compiler_task task,
			      struct arena *arena)
{
	struct buffer source = { .arena = arena };

	put_source(&source, NUMBERED_LINES);
	for (uint32_t i = 0; i < trials->count; i++) {
		const struct trial *trial = &trials->at[i];

		if (!dropped[i] && task == COMPILER_CHECK)
			put_check(&source, i, trial);
		else if (!dropped[i])
			(trial->takes ? put_proof : put_row)(&source, i, trial);
		put_byte(&source, '\n');
	}
	return buffer_bytes(&source);
}

/* Only a proof makes code, which this compiler or its assembler may not take. */
static bool drop_proofs(const trial_vec *trials, bool *dropped)
{
	bool any = false;

	for (uint32_t i = 0; i < trials->count; i++)
		if (trials->at[i].takes && !dropped[i])
			any = dropped[i] = true;
	return any;
}

static bool read_rows(const struct compiler *compiler, const char *path, trial_vec *trials,
		      struct error *error)
{
	struct elf_file file = ELF_FILE_CLOSED;
	DEFER(elf_file_close, &file);
	const struct arch *arch = compiler->arch;

	if (!elf_file_open(&file, path, error))
		return false;
	if (arch != arch_of_elf(file.header.e_machine,
				file.header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4,
				file.header.e_ident[EI_DATA] == ELFDATA2MSB))
		return fail(error, ERROR_INPUT,
			    "%s does not compile for %s; name one in CC that does",
			    compiler->command.at[0], arch->name);

	struct elf_section section = elf_section_named(file.elf, SECTION);
	struct cursor rows = cursor_over(elf_section_bytes(&section));
	uint64_t row[ROW_FIELDS];

	while (rows.left >= sizeof(row)) {
		for (size_t i = 0; i < ROW_FIELDS; i++)
			row[i] = get_fixed(&rows, 8, arch->big_endian);
		if (row[ROW_TRIAL] >= trials->count)
			return fail(error, ERROR_INPUT, "%s wrote an object that makes no sense",
				    compiler->command.at[0]);

		struct trial *trial = &trials->at[row[ROW_TRIAL]];

		trial->passed = row[ROW_PASSED] && row[ROW_SIZE] <= 8;
		trial->value = row[ROW_VALUE];
		trial->size = (uint32_t)row[ROW_SIZE];
		trial->is_signed = row[ROW_SIGNED];
	}
	return true;
}

bool trials_run(const struct compiler *compiler, const struct definitions *definitions,
		trial_vec *trials, struct error *error)
{
	bool *dropped = arena_array(compiler->arena, bool, trials->count);

	for (unsigned round = 0; round < MAX_ROUNDS; round++) {
		enum compiler_task task = round ? COMPILER_BUILD : COMPILER_CHECK;
		struct compiled compiled;
		bool clean = compiler_run(compiler, task, buffer_bytes(&definitions->code),
					  source_of(trials, dropped, task, compiler->arena),
					  &compiled, error);

		if (clean && task == COMPILER_BUILD)
			return read_rows(compiler, compiled.output, trials, error);
		if (!clean && !compiler_blames(&compiled, trials->count, dropped) &&
		    (task == COMPILER_CHECK || !drop_proofs(trials, dropped)))
			break;
	}
	return false;
}
