/*
 * A glob is matched in one pass, with no backtracking for the verifier to follow. Bit N of a state
 * says that the text so far can match the glob's first N items, where an item is anything but a
 * star. A table gives the items that take each character, and a star keeps its bit set:
 *
 *	a*b	stars = 010, table['a'] = 001, table['b'] = 010
 *	state = (state & table[c]) << 1 | (state & stars), from 001; "axb" gives 010, 010, 110
 */
#include "query/bpf/text.h"

#include "schema/base/text.h"

enum { TASK_NAME_SIZE = 16, MAX_GLOB_ITEMS = 63, NULL_PAGE = 4096 };

void compile_text(struct compiler *compiler, const struct term *source, uint32_t size)
{
	struct assembler *out = compiler->out;

	if (source->kind == TERM_COMM) {
		asm_constant(out, R2, TASK_NAME_SIZE);
		asm_call(out, BPF_FUNC_get_current_comm);
		asm_constant(out, R0, TASK_NAME_SIZE);
	} else if (source->kind == TERM_TEXT) {
		size_t length = strnlen(source->name, size - 1);

		for (size_t i = 0; i <= length; i++)
			asm_store_constant(out, 1, R1, (long)i, i < length ? source->name[i] : 0);
		asm_constant(out, R0, length + 1);
	} else {
		asm_jump_if(out, R0, BPF_JLT, NULL_PAGE, compiler->fault);
		asm_move(out, R3, R0);
		asm_constant(out, R2, size);
		asm_call(out, BPF_FUNC_probe_read_str);
		asm_jump_if(out, R0, BPF_JSLE, 0, compiler->fault);
	}
}

/* Reads up to so many characters of it into the scratch memory. */
static void read_text(struct compiler *compiler, const struct term *match, long length,
		      uint32_t most)
{
	struct assembler *out = compiler->out;
	struct label longer = asm_label(out), some = asm_label(out);

	asm_address(out, R1, REG_SCRATCH, SCRATCH(text));
	compile_text(compiler, match->left,
		     1 + (match->size && match->size < most ? match->size : most));
	if (!match->right)
		return;
	asm_load(out, 8, R1, REG_SCRATCH, length);
	asm_jump_if(out, R1, BPF_JSGT, 0, some);
	asm_constant(out, R1, 0);
	asm_place(out, some);
	asm_jump_if(out, R1, BPF_JGT, (int32_t)most, longer);
	asm_operate(out, BPF_ADD, R1, REG_SCRATCH);
	asm_store_constant(out, 1, R1, SCRATCH(text), 0);
	asm_place(out, longer);
}

/* Whether the text starts with these bytes, which may include a NUL. */
static void compile_prefix(struct compiler *compiler, const struct term *match, long length,
			   size_t size)
{
	struct assembler *out = compiler->out;
	struct label done = asm_label(out);

	read_text(compiler, match, length, (uint32_t)size);
	asm_constant(out, R1, 0);
	for (size_t i = 0; i < size; i++) {
		asm_load(out, 1, R2, REG_SCRATCH, SCRATCH(text) + (long)i);
		asm_operate_with(out, BPF_XOR, R2, (uint8_t)match->name[i]);
		asm_operate(out, BPF_OR, R1, R2);
	}
	asm_constant(out, R0, 1);
	asm_jump_if(out, R1, BPF_JEQ, 0, done);
	asm_constant(out, R0, 0);
	asm_place(out, done);
}

/* [abc], [a-z] or [!...]. Gives what follows it, or NULL if it is not closed and so no class. */
static const uint8_t *read_class(const uint8_t *class, uint64_t bit, uint64_t *table)
{
	bool negated = *class == '!', taken[256] = { false };

	class += negated;
	do {
		bool range = *class && class[1] == '-' && class[2] != ']';
		unsigned last = range ? class[2] : *class;

		if (!last)
			return NULL;
		for (unsigned c = *class; c <= last; c++)
			taken[c] = true;
		class += range ? 3 : 1;
	} while (*class != ']');
	for (unsigned c = 1; c < 256; c++)
		table[c] |= taken[c] != negated ? bit : 0;
	return class + 1;
}

/* Gives the number of its items, which may be too many. */
static unsigned read_glob(const char *pattern, uint64_t *table, uint64_t *stars)
{
	unsigned items = 0;

	*stars = 0;
	for (const uint8_t *at = (const uint8_t *)pattern, *rest; *at && items <= MAX_GLOB_ITEMS;) {
		uint64_t bit = UINT64_C(1) << items;
		uint8_t c = *at++;

		items += c != '*';
		if (c == '*')
			*stars |= bit;
		else if (c == '?')
			for (unsigned any = 1; any < 256; any++)
				table[any] |= bit;
		else if (c == '[' && (rest = read_class(at, bit, table)))
			at = rest;
		else
			table[c == '\\' && *at ? *at++ : c] |= bit;
	}
	return items;
}

static uint32_t table_offset(struct bpf_data *data, const char *pattern, const uint64_t *table)
{
	vec_each (glob, &data->globs)
		if (text_is(glob->pattern, pattern))
			return glob->offset;

	uint32_t offset = bpf_data_reserve(data, 256 * sizeof(*table));

	memcpy(bpf_data_at(data, offset), table, 256 * sizeof(*table));
	vec_push(data->question->arena, &data->globs, (struct bpf_glob){ pattern, offset });
	return offset;
}

/*
 * R0 is the state, R3 the stars and R4 the index. The exits come first, so few branches stay open.
 */
static void compile_automaton(struct compiler *compiler, uint32_t table, uint32_t length,
			      uint64_t stars, unsigned items)
{
	struct assembler *out = compiler->out;
	struct label next = asm_label(out), step = asm_label(out), end = asm_label(out);

	asm_constant(out, R0, 1);
	asm_constant(out, R3, stars);
	asm_constant(out, R4, 0);
	asm_place(out, next);
	asm_move(out, R1, REG_SCRATCH);
	asm_operate(out, BPF_ADD, R1, R4);
	asm_load(out, 1, R1, R1, SCRATCH(text));
	asm_jump_if(out, R1, BPF_JNE, 0, step);
	asm_jump(out, end);
	asm_place(out, step);
	asm_operate_with(out, BPF_LSH, R1, 3);
	asm_address(out, R2, REG_SHARED, table);
	asm_operate(out, BPF_ADD, R2, R1);
	asm_load(out, 8, R2, R2, 0);
	asm_operate(out, BPF_AND, R2, R0);
	asm_operate_with(out, BPF_LSH, R2, 1);
	asm_operate(out, BPF_AND, R0, R3);
	asm_operate(out, BPF_OR, R0, R2);
	asm_operate_with(out, BPF_ADD, R4, 1);
	asm_jump_if(out, R4, BPF_JLT, (int32_t)length, next);

	/*
	 * The text goes on. That decides nothing if it has failed already, or only a star is left.
	 */
	asm_jump_if(out, R0, BPF_JEQ, 0, end);
	asm_constant(out, R1, stars & UINT64_C(1) << items);
	asm_operate(out, BPF_AND, R1, R0);
	asm_jump_if(out, R1, BPF_JEQ, 0, compiler->unknown);
	asm_place(out, end);
	asm_operate_with(out, BPF_RSH, R0, (int32_t)items);
	asm_operate_with(out, BPF_AND, R0, 1);
}

bool compile_match(struct compiler *compiler, const struct term *match, long length)
{
	const char *pattern = match->name;
	size_t plain = match->number ? strcspn(pattern, "*?[\\") : strlen(pattern);
	uint64_t table[256] = { 0 }, stars;

	if (plain < MAX_MATCHED && (!pattern[plain] || text_is(pattern + plain, "*"))) {
		compile_prefix(compiler, match, length, plain + !pattern[plain]);
		return true;
	}

	unsigned items = read_glob(pattern, table, &stars);
	uint32_t bound = match->left->kind == TERM_COMM ? TASK_NAME_SIZE : match->size;

	if (items > MAX_GLOB_ITEMS)
		return fail(compiler->question->error, ERROR_LIMIT,
			    "text to compare may have %d characters, and a glob %d besides its "
			    "stars; shorten it",
			    MAX_MATCHED - 1, MAX_GLOB_ITEMS);
	read_text(compiler, match, length, MAX_MATCHED);
	compile_automaton(compiler, table_offset(compiler->data, pattern, table),
			  bound && bound < MAX_MATCHED ? bound + 1 : MAX_MATCHED, stars, items);
	return true;
}
