/*
 * A glob is matched in one pass, with no backtracking for the verifier to follow. Bit N of a state
 * says that the text so far can match the glob's first N items, where an item is anything but a
 * star. A table gives the items that take each character, and a star keeps its bit set:
 *
 *	a*b	stars = 010, table['a'] = 001, table['b'] = 010
 *	state = (state & table[c]) << 1 | (state & stars), from 001; "axb" gives 010, 010, 110
 */
#include "query/bpf/text.h"

enum { MAX_GLOB_ITEMS = 63 };

void compile_text(struct compiler *compiler, const struct term *source, uint32_t size)
{
	struct assembler *out = compiler->out;

	if (source->kind == TERM_COMM && compiler->site->attachment == ATTACH_NOTHING) {
		for (long at = 0; at < TASK_NAME_SIZE; at += 8) {
			asm_load(out, 8, R0, REG_SCRATCH, carried_at(CARRIED_TASK_NAME + 1) + at);
			asm_store(out, 8, R1, at, R0);
		}
		asm_constant(out, R0, TASK_NAME_SIZE);
	} else if (source->kind == TERM_COMM) {
		compiler->data->asks_task = true;
		asm_constant(out, R2, TASK_NAME_SIZE);
		asm_call(out, BPF_FUNC_get_current_comm);
		asm_constant(out, R0, TASK_NAME_SIZE);
	} else if (source->kind == TERM_TEXT) {
		size_t length = strnlen(source->name, size - 1);

		for (size_t i = 0; i <= length; i++)
			asm_store_constant(out, 1, R1, (long)i, i < length ? source->name[i] : 0);
		asm_constant(out, R0, length + 1);
	} else {
		asm_jump_if(out, R0, BPF_JLT, SMALLEST_PAGE, compiler->fault);
		asm_move(out, R3, R0);
		asm_constant(out, R2, size);
		asm_call(out, BPF_FUNC_probe_read_str);
		asm_jump_if(out, R0, BPF_JSLT, 0, compiler->fault);

		/* The kernel gives 0, and not 1, for a user's string that is empty. */
		asm_move(out, R1, R0);
		asm_operate_with(out, BPF_SUB, R1, 1);
		asm_operate_with(out, BPF_RSH, R1, 63);
		asm_operate(out, BPF_ADD, R0, R1);
	}
}

/* Reads up to so many characters of a text that ends with a NUL into the scratch memory. */
static void read_string(struct compiler *compiler, const struct term *match, uint32_t most)
{
	asm_address(compiler->out, R1, REG_SCRATCH, SCRATCH(text));
	compile_text(compiler, match->left,
		     1 + (match->size && match->size < most ? match->size : most));
}

/* The same for a text with a length, which is in a temporary. A negative length becomes 0. */
static void read_counted(struct compiler *compiler, long length)
{
	struct assembler *out = compiler->out;
	struct label fits = asm_label(out), empty = asm_label(out), done = asm_label(out);

	asm_load(out, 8, R2, REG_SCRATCH, length);
	asm_jump_if(out, R2, BPF_JSLE, 0, empty);
	asm_jump_if(out, R0, BPF_JLT, SMALLEST_PAGE, compiler->fault);
	asm_jump_if(out, R2, BPF_JLE, MAX_MATCHED, fits);
	asm_constant(out, R2, MAX_MATCHED);
	asm_place(out, fits);
	asm_move(out, R3, R0);
	asm_address(out, R1, REG_SCRATCH, SCRATCH(text));
	asm_call(out, BPF_FUNC_probe_read);
	asm_jump_if(out, R0, BPF_JNE, 0, compiler->fault);
	asm_jump(out, done);
	asm_place(out, empty);
	asm_store_constant(out, 8, REG_SCRATCH, length, 0);
	asm_place(out, done);
}

/* Gives in R0 whether the text that was read starts with these bytes. */
static void compare_bytes(struct assembler *out, const char *bytes, size_t size)
{
	struct label done = asm_label(out);

	asm_constant(out, R1, 0);
	for (size_t i = 0; i < size; i++) {
		asm_load(out, 1, R2, REG_SCRATCH, SCRATCH(text) + (long)i);
		asm_operate_with(out, BPF_XOR, R2, (uint8_t)bytes[i]);
		asm_operate(out, BPF_OR, R1, R2);
	}
	asm_constant(out, R0, 1);
	asm_jump_if(out, R1, BPF_JEQ, 0, done);
	asm_constant(out, R0, 0);
	asm_place(out, done);
}

/* Whether the text starts with `size` bytes of the pattern, and unless `may_go_on`, ends there. */
static void compile_plain(struct compiler *compiler, const struct term *match, long length,
			  size_t size, bool may_go_on)
{
	struct assembler *out = compiler->out;

	if (!match->right) {
		size_t compared = may_go_on ? size : size + 1;

		read_string(compiler, match, (uint32_t)compared);
		compare_bytes(out, match->name, compared);
		return;
	}

	struct label differs = asm_label(out), done = asm_label(out);

	/* A text of another length is not read. A negative length counts as 0. */
	asm_load(out, 8, R1, REG_SCRATCH, length);
	if (size)
		asm_jump_if(out, R1, BPF_JSLT, (int32_t)size, differs);
	if (!may_go_on)
		asm_jump_if(out, R1, BPF_JSGT, (int32_t)size, differs);
	if (size)
		compile_read(compiler, SCRATCH(text), (uint32_t)size);
	compare_bytes(out, match->name, size);
	asm_jump(out, done);
	asm_place(out, differs);
	asm_constant(out, R0, 0);
	asm_place(out, done);
}

/* [abc], [a-z] or [!...]. Gives what follows it, or NULL if it is not closed and so no class. */
static const uint8_t *read_class(const uint8_t *at, const uint8_t *end, uint64_t bit,
				 uint64_t *table)
{
	bool negated = at < end && *at == '!';
	bool taken[256] = { false };

	if (negated)
		at++;
	do {
		if (end - at < 2)
			return NULL;

		bool range = end - at > 3 && at[1] == '-' && at[2] != ']';
		unsigned last = range ? at[2] : *at;

		for (unsigned c = *at; c <= last; c++)
			taken[c] = true;
		at += range ? 3 : 1;
	} while (*at != ']');
	for (unsigned c = 0; c < 256; c++)
		if (taken[c] != negated)
			table[c] |= bit;
	return at + 1;
}

/* Gives the number of the glob's items, which may be too many. */
static unsigned read_glob(struct bytes pattern, uint64_t *table, uint64_t *stars)
{
	const uint8_t *end = pattern.at + pattern.size;
	unsigned items = 0;

	*stars = 0;
	for (const uint8_t *at = pattern.at, *rest; at < end && items <= MAX_GLOB_ITEMS;) {
		uint64_t bit = UINT64_C(1) << items;
		uint8_t c = *at++;

		if (c == '*') {
			*stars |= bit;
			continue;
		}
		items++;
		if (c == '?')
			for (unsigned any = 0; any < 256; any++)
				table[any] |= bit;
		else if (c == '[' && (rest = read_class(at, end, bit, table)))
			at = rest;
		else
			table[c == '\\' && at < end ? *at++ : c] |= bit;
	}
	return items;
}

static uint32_t table_offset(struct bpf_data *data, const uint64_t *table)
{
	size_t size = 256 * sizeof(*table);

	vec_each (known, &data->globs)
		if (memcmp(bpf_data_at(data, *known), table, size) == 0)
			return *known;

	uint32_t offset = bpf_data_reserve(data, size);

	memcpy(bpf_data_at(data, offset), table, size);
	vec_push(data->question->arena, &data->globs, offset);
	return offset;
}

/* A glob, and how far it may have to look. */
struct automaton {
	uint32_t table; /* its offset in struct bpf_shared */
	uint64_t stars;
	unsigned items;
	uint32_t rounds;
	bool counted; /* no NUL ends the text, but the temporary `length` does */
	long length;
};

/* R0 is the state, R3 the stars, R4 the index. The exits come first, so few branches stay open. */
static void compile_automaton(struct compiler *compiler, struct automaton glob)
{
	struct assembler *out = compiler->out;
	struct label next = asm_label(out), step = asm_label(out), end = asm_label(out);

	asm_constant(out, R0, 1);
	asm_constant(out, R3, glob.stars);
	asm_constant(out, R4, 0);
	asm_place(out, next);
	asm_move(out, R1, REG_SCRATCH);
	asm_operate(out, BPF_ADD, R1, R4);
	asm_load(out, 1, R1, R1, SCRATCH(text));
	if (glob.counted) {
		asm_load(out, 8, R2, REG_SCRATCH, glob.length);
		asm_jump_if_register(out, R2, BPF_JGT, R4, step);
	} else {
		asm_jump_if(out, R1, BPF_JNE, 0, step);
	}
	asm_jump(out, end);
	asm_place(out, step);
	asm_operate_with(out, BPF_LSH, R1, 3);
	asm_address(out, R2, REG_SHARED, glob.table);
	asm_operate(out, BPF_ADD, R2, R1);
	asm_load(out, 8, R2, R2, 0);
	asm_operate(out, BPF_AND, R2, R0);
	asm_operate_with(out, BPF_LSH, R2, 1);
	asm_operate(out, BPF_AND, R0, R3);
	asm_operate(out, BPF_OR, R0, R2);
	asm_operate_with(out, BPF_ADD, R4, 1);
	asm_jump_if(out, R4, BPF_JLT, (int32_t)glob.rounds, next);

	/* The text goes on. That matters unless the match has failed or only a star is left. */
	asm_jump_if(out, R0, BPF_JEQ, 0, end);
	asm_constant(out, R1, glob.stars & UINT64_C(1) << glob.items);
	asm_operate(out, BPF_AND, R1, R0);
	asm_jump_if(out, R1, BPF_JEQ, 0, compiler->unknown);
	asm_place(out, end);
	asm_operate_with(out, BPF_RSH, R0, (int32_t)glob.items);
	asm_operate_with(out, BPF_AND, R0, 1);
}

/* Gives how many of the pattern's first bytes stand for themselves. */
static size_t plain_start(struct bytes pattern, bool is_glob)
{
	size_t plain = 0;

	if (!is_glob)
		return pattern.size;
	while (plain < pattern.size && (!pattern.at[plain] || !strchr("*?[\\", pattern.at[plain])))
		plain++;
	return plain;
}

bool compile_match(struct compiler *compiler, const struct term *match, long length)
{
	struct bytes pattern = { (const uint8_t *)match->name,
				 match->right ? match->byte : strlen(match->name) };
	size_t plain = plain_start(pattern, match->number);
	bool is_prefix = plain + 1 == pattern.size && pattern.at[plain] == '*';

	if (plain < MAX_MATCHED && (plain == pattern.size || is_prefix)) {
		compile_plain(compiler, match, length, plain, is_prefix);
		return true;
	}

	uint64_t table[256] = { 0 };
	uint32_t bound = match->left->kind == TERM_COMM ? TASK_NAME_SIZE : match->size;
	struct automaton glob = { .rounds = bound && bound < MAX_MATCHED ? bound + 1 : MAX_MATCHED,
				  .counted = match->right,
				  .length = length };

	glob.items = read_glob(pattern, table, &glob.stars);
	if (plain >= MAX_MATCHED || glob.items > MAX_GLOB_ITEMS)
		return fail(
			compiler->question->error, ERROR_LIMIT,
			"text to compare may have %d characters, and a glob %d besides its stars; shorten it",
			MAX_MATCHED - 1, MAX_GLOB_ITEMS);
	glob.table = table_offset(compiler->data, table);
	if (match->right)
		read_counted(compiler, length);
	else
		read_string(compiler, match, MAX_MATCHED);
	compile_automaton(compiler, glob);
	return true;
}
