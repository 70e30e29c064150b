/*
 * Each word goes into the first half, and that half into the second. Both steps can be undone, so
 * a difference between two keys is lost only if it cancels in both halves at once.
 */
#include "query/bpf/digest.h"

#include "query/bpf/guard.h"

#define TALLY(member) ((long)offsetof(struct bpf_tally, member))

void digest_begin(struct compiler *compiler, uint64_t seed)
{
	asm_constant(compiler->out, R1, seed);
	asm_store(compiler->out, 8, REG_SCRATCH, DIGEST(words[0]), R1);
	asm_store(compiler->out, 8, REG_SCRATCH, DIGEST(words[1]), R1);
}

/* Takes R1 into one half, and leaves that in R1. It clobbers R2. */
static void stir(struct assembler *out, long half, uint64_t factor, int32_t shift)
{
	asm_load(out, 8, R2, REG_SCRATCH, half);
	asm_operate(out, BPF_XOR, R1, R2);
	asm_constant(out, R2, factor);
	asm_operate(out, BPF_MUL, R1, R2);
	asm_move(out, R2, R1);
	asm_operate_with(out, BPF_RSH, R2, shift);
	asm_operate(out, BPF_XOR, R1, R2);
	asm_store(out, 8, REG_SCRATCH, half, R1);
}

static void stir_both(struct assembler *out)
{
	stir(out, DIGEST(words[0]), UINT64_C(0x9e3779b97f4a7c15), 32);
	stir(out, DIGEST(words[1]), UINT64_C(0xb7e151628aed2a6b), 29);
}

void digest_number(struct compiler *compiler)
{
	asm_move(compiler->out, R1, R0);
	stir_both(compiler->out);
}

/* The code sets every bit below the highest that differs from the sign. */
void digest_magnitude(struct compiler *compiler, bool is_signed)
{
	struct assembler *out = compiler->out;

	asm_move(out, R1, R0);
	asm_move(out, R3, R0);
	asm_operate_with(out, is_signed ? BPF_ARSH : BPF_AND, R3, is_signed ? 63 : 0);
	asm_operate(out, BPF_XOR, R1, R3);
	for (int32_t shift = 1; shift < 64; shift *= 2) {
		asm_move(out, R2, R1);
		asm_operate_with(out, BPF_RSH, R2, shift);
		asm_operate(out, BPF_OR, R1, R2);
	}
	asm_operate(out, BPF_XOR, R1, R3);
	stir_both(out);
}

/* R3 is their address and R4 the offset. The exit comes first, so that few branches stay open. */
void digest_tail(struct compiler *compiler, uint32_t most)
{
	struct assembler *out = compiler->out;
	struct label next = asm_label(out), step = asm_label(out), done = asm_label(out);

	asm_load(out, 8, R3, REG_SCRATCH, SCRATCH(tail));
	asm_jump_if(out, R3, BPF_JGT, MAX_TAIL, compiler->unknown);
	asm_jump_if(out, R0, BPF_JGT, (int32_t)most, compiler->unknown);
	asm_operate(out, BPF_ADD, R3, REG_SCRATCH);
	asm_move(out, R1, R3);
	asm_operate(out, BPF_ADD, R1, R0);
	asm_store_constant(out, 8, R1, SCRATCH(header), 0);

	/* The verifier would follow each length apart, were it kept in a register. */
	long length = compiler_temporary(compiler);

	asm_store(out, 8, REG_SCRATCH, length, R0);
	digest_number(compiler);
	asm_constant(out, R4, 0);
	asm_place(out, next);
	asm_load(out, 8, R0, REG_SCRATCH, length);
	asm_jump_if_register(out, R0, BPF_JGT, R4, step);
	asm_jump(out, done);
	asm_place(out, step);
	asm_move(out, R1, R3);
	asm_operate(out, BPF_ADD, R1, R4);
	asm_load(out, 8, R1, R1, SCRATCH(header));
	stir_both(out);
	asm_operate_with(out, BPF_ADD, R4, 8);
	asm_jump_if(out, R4, BPF_JLT, (int32_t)most, next);
	asm_place(out, done);
	asm_load(out, 8, R0, REG_SCRATCH, length);
	compiler->temporaries--;
}

static void count_in_table(struct assembler *out, const struct measured_numbers *numbers)
{
	for (long kind = 0; kind < SUMS; kind++) {
		struct measured_number sum = numbers->sums[kind];

		if (!sum.offset)
			continue;
		asm_load(out, 8, R1, REG_SCRATCH, sum.offset);
		for (long word = 0; word < SUM_WORDS; word++) {
			if (word)
				asm_operate_with(out, sum.is_signed ? BPF_ARSH : BPF_RSH, R1,
						 SUM_SHIFT);
			asm_add_atomically(out, REG_KEPT,
					   TALLY(sums) + 8 * (kind * SUM_WORDS + word), R1);
		}
	}
	asm_count(out, REG_KEPT, TALLY(count));
}

static bool has_extremes(const struct measured_numbers *numbers)
{
	return numbers->least.offset || numbers->most.offset;
}

/* Goes to `beyond` if the number passes the table's extreme, and leaves the number in R1. */
static void test_extreme(struct assembler *out, struct measured_number number, long extreme,
			 struct label beyond)
{
	uint8_t below = number.is_signed ? BPF_JSLT : BPF_JLT;
	uint8_t above = number.is_signed ? BPF_JSGT : BPF_JGT;

	if (!number.offset)
		return;
	asm_load(out, 8, R1, REG_SCRATCH, number.offset);
	asm_load(out, 8, R2, REG_KEPT, extreme);
	asm_jump_if_register(out, R1, extreme == TALLY(least) ? below : above, R2, beyond);
}

/* Goes to `untold` unless a record of this interval has told the key. */
static void test_interval(struct assembler *out, struct label untold)
{
	asm_load(out, 8, R1, REG_KEPT, TALLY(told));
	asm_load(out, 8, R2, REG_SHARED, SHARED(interval));
	asm_jump_if_register(out, R1, BPF_JNE, R2, untold);
}

static void tell_extreme(struct assembler *out, struct measured_number number, long extreme)
{
	if (!number.offset)
		return;

	struct label beyond = asm_label(out), done = asm_label(out);

	test_interval(out, beyond);
	test_extreme(out, number, extreme, beyond);
	asm_jump(out, done);
	asm_place(out, beyond);
	asm_load(out, 8, R1, REG_SCRATCH, number.offset);
	asm_store(out, 8, REG_KEPT, extreme, R1);
	asm_place(out, done);
}

void digest_count(struct compiler *compiler, const struct measured_numbers *numbers,
		  struct label counted)
{
	struct assembler *out = compiler->out;
	struct label found = asm_label(out), tried = asm_label(out), record = asm_label(out);

	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_TALLIES, DIGEST(words));
	asm_jump_if(out, R0, BPF_JNE, 0, found);
	for (long offset = 0; offset < (long)sizeof(struct bpf_tally); offset += 8)
		asm_store_constant(out, 8, REG_SCRATCH, SCRATCH(text) + offset, 0);
	guarded_update(compiler, MAP_TALLIES, DIGEST(words), SCRATCH(text), BPF_NOEXIST, tried);
	asm_place(out, tried);
	compile_map_call(compiler, BPF_FUNC_map_lookup_elem, MAP_TALLIES, DIGEST(words));
	asm_place(out, found);
	asm_move(out, REG_KEPT, R0);
	asm_store_constant(out, 8, REG_SCRATCH, DIGEST(in_table), 0);
	asm_jump_if(out, REG_KEPT, BPF_JEQ, 0, record);
	asm_store_constant(out, 8, REG_SCRATCH, DIGEST(in_table), 1);
	test_interval(out, record);
	test_extreme(out, numbers->least, TALLY(least), record);
	test_extreme(out, numbers->most, TALLY(most), record);
	count_in_table(out, numbers);
	asm_jump(out, counted);
	asm_place(out, record);
}

void digest_told(struct compiler *compiler, const struct measured_numbers *numbers)
{
	struct assembler *out = compiler->out;
	struct label done = asm_label(out);

	asm_jump_if(out, REG_KEPT, BPF_JEQ, 0, done);
	tell_extreme(out, numbers->least, TALLY(least));
	tell_extreme(out, numbers->most, TALLY(most));
	asm_load(out, 8, R1, REG_SHARED, SHARED(interval));
	asm_store(out, 8, REG_KEPT, TALLY(told), R1);
	asm_place(out, done);
}

void digest_defer(struct compiler *compiler, const struct measured_numbers *numbers,
		  struct label counted)
{
	struct label no_room = asm_label(compiler->out);

	/* The hit may have had an extreme, so it must count as lost. */
	if (has_extremes(numbers))
		return;
	asm_jump_if(compiler->out, REG_KEPT, BPF_JEQ, 0, no_room);
	count_in_table(compiler->out, numbers);
	asm_count(compiler->out, REG_SHARED, SHARED(deferred));
	asm_jump(compiler->out, counted);
	asm_place(compiler->out, no_room);
}
