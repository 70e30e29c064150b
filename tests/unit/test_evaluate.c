/* Expected values follow DWARF 5, sections 2.5 and 2.6, and the examples of its appendix D.1. */
#include "tests/unit/unit.h"

#include <inttypes.h>

#include "query/expr/value.h"

#define OP(name) { .code = OP_##name }
#define WITH(name, n) { .code = OP_##name, .number = (n) }
#define AT(name, n, o) { .code = OP_##name, .number = (n), .offset = (o) }
#define DATA(name, text) \
	{ .code = OP_##name, .data = { (const uint8_t *)(text), sizeof(text) - 1 } }
#define LIT(n) AT(CONSTS, 0, n)
#define VALUE OP(STACK_VALUE)
#define OPS(...) ((const struct op[]){ __VA_ARGS__, { 0 } })

enum { ENTRY = 0x100, FRAMED = 0x104, NO_RULE = 0x120 };

struct bench {
	const char *arch;
	struct arena *arena;
	struct body body;
	struct site site;
};

static struct bytes encode(const struct op *ops, struct arena *arena)
{
	struct buffer out = { .arena = arena };

	for (; ops->code; ops++)
		op_encode(&out, ops);
	return buffer_bytes(&out);
}

/* At FRAMED, in a function whose frame address is r7+8 at its entry and r6+16 from there on. */
static struct bench *bench_of(const char *arch, const struct op *frame_base, struct arena *arena)
{
	struct bench *bench = arena_new(arena, struct bench);
	struct body *body = &bench->body;
	struct scope scope = { .kind = SCOPE_FUNCTION };

	vec_push(arena, &scope.entries, (struct view_address){ ENTRY, 0 });
	vec_push(arena, &body->scopes, scope);
	vec_push(arena, &body->rows, (struct row){ .address = ENTRY });
	vec_push(arena, &body->rows, (struct row){ .address = FRAMED, .flags = ROW_PROLOGUE_END });
	vec_push(arena, &body->frame_rules, (struct frame_rule){ ENTRY, 7, 8 });
	vec_push(arena, &body->frame_rules, (struct frame_rule){ FRAMED, 6, 16 });
	vec_push(arena, &body->frame_rules, (struct frame_rule){ NO_RULE, NO_REGISTER, 0 });
	vec_push(arena, &body->frame_base.locations,
		 (struct location){ .expression = encode(frame_base, arena) });
	body->frame_base.everywhere = true;
	bench->arch = arch;
	bench->arena = arena;
	bench->site = (struct site){ .body = body, .at.address = FRAMED };
	return bench;
}

static struct bench *plain_bench(const char *arch, struct arena *arena)
{
	return bench_of(arch, OPS(OP(CALL_FRAME_CFA)), arena);
}

static const char *term_text(const struct term *term, struct arena *arena)
{
	const char *offset = term->offset ? arena_printf(arena, "%+" PRId64, term->offset) : "";

	switch (term->kind) {
	case TERM_CONSTANT:
		return arena_printf(arena, "%" PRId64, term->offset);
	case TERM_REGISTER:
		return arena_printf(arena, "r%" PRIu64 "%s", term->number, offset);
	case TERM_ADDRESS:
		return arena_printf(arena, "@%#" PRIx64 "%s", term->number, offset);
	case TERM_ENTRY:
		return arena_printf(arena, "entry(%s)%s", term_text(term->left, arena), offset);
	case TERM_LOAD:
		return arena_printf(arena, "load%u(%s)%s", term->size, term_text(term->left, arena),
				    offset);
	default:
		return "computed";
	}
}

/* Memory is in brackets, and a piece is followed by its size in bits. */
static const char *storage_text(struct storage storage, struct arena *arena)
{
	const char *shift = storage.shift ? arena_printf(arena, ">>%" PRIu64, storage.shift) : "";
	string_vec pieces = { 0 };

	switch (storage.kind) {
	case STORAGE_NONE:
		return storage.why ? "none" : "none, without a reason";
	case STORAGE_MEMORY:
		return arena_printf(arena, "[%s]%s", term_text(storage.term, arena), shift);
	case STORAGE_TERM:
		return arena_printf(arena, "%s%s", term_text(storage.term, arena), shift);
	case STORAGE_BYTES:
		return arena_printf(arena, "bytes %s", bytes_hex(arena, storage.bytes));
	case STORAGE_POINTER:
		return arena_printf(arena, "&%" PRIu64 "%+" PRId64, storage.binding,
				    storage.offset);
	default:
		vec_each (piece, &storage.pieces)
			vec_push(arena, &pieces,
				 arena_printf(arena, "%s:%" PRIu64, storage_text(*piece, arena),
					      piece->bits));
		return strings_join(arena, &pieces, " ", pieces.count);
	}
}

static struct storage storage_of(struct bench *bench, const struct op *ops)
{
	return location_storage(question_on(bench->arch, bench->arena), &bench->site, NULL,
				encode(ops, bench->arena));
}

/* These use the test's `bench`. */
#define expect(text, ...) \
	assert_string_equal(storage_text(storage_of(bench, OPS(__VA_ARGS__)), *state), text)
#define expect_part(text, offset, bits, ...)                                                       \
	assert_string_equal(                                                                       \
		storage_text(value_storage(question_on(bench->arch, bench->arena),                 \
					   &(struct value){                                        \
						   .storage = storage_of(bench, OPS(__VA_ARGS__)), \
						   .whole_bits = 64,                               \
						   .bit_offset = (offset) },                       \
					   bits),                                                  \
			     *state),                                                              \
		text)

static void simple_locations(void **state)
{
	struct bench *bench = bench_of("x86_64", OPS(AT(BREGX, 31, 64)), *state);

	expect("r3", WITH(REGX, 3));
	expect("r54", WITH(REGX, 54));
	expect("[@0x80d0045c]", WITH(ADDR, 0x80d0045c));
	expect("[r11+44]", AT(BREGX, 11, 44));
	expect("[r31+14]", AT(FBREG, 0, -50));
	expect("[load8(r54+32)]", AT(BREGX, 54, 32), OP(DEREF));
	expect("load2(r1)+4", WITH(BREGX, 1), WITH(DEREF_SIZE, 2), WITH(PLUS_UCONST, 4), VALUE);
	expect("r1-3", LIT(2), WITH(BREGX, 1), OP(PLUS), LIT(5), OP(MINUS), OP(NOP), VALUE);
	expect("computed", WITH(BREGX, 1), WITH(BREGX, 2), OP(PLUS), VALUE);
	expect("computed", LIT(5), WITH(BREGX, 1), OP(MINUS), VALUE);
	expect("bytes 0102", DATA(IMPLICIT_VALUE, "\1\2"));
	expect("&2+4", AT(IMPLICIT_POINTER, 2, 4));
}

static void arithmetic_is_in_the_targets_word(void **state)
{
	static const struct {
		uint8_t code;
		int64_t a, b, wide, narrow;
	} cases[] = {
		{ OP_PLUS, INT32_MAX, 1, INT64_C(1) << 31, INT32_MIN },
		{ OP_MINUS, 3, 5, -2, -2 },
		{ OP_MUL, 65536, -65536, -(INT64_C(1) << 32), 0 },
		{ OP_DIV, -7, 2, -3, -3 },
		{ OP_DIV, INT64_MIN, -1, INT64_MIN, 0 },
		{ OP_MOD, 17, 5, 2, 2 },
		{ OP_AND, 12, 10, 8, 8 },
		{ OP_OR, 12, 10, 14, 14 },
		{ OP_XOR, 12, 10, 6, 6 },
		{ OP_SHL, 1, 32, INT64_C(1) << 32, 0 },
		{ OP_SHL, 1, 64, 0, 0 },
		{ OP_SHR, -1, 1, INT64_MAX, INT32_MAX },
		{ OP_SHRA, -8, 1, -4, -4 },
		{ OP_SHRA, -8, 200, -1, -1 },
		{ OP_EQ, UINT32_MAX, -1, 0, 1 },
		{ OP_NE, 1, 2, 1, 1 },
		{ OP_LT, -1, 0, 1, 1 },
		{ OP_LT, 2, 2, 0, 0 },
		{ OP_LE, 2, 2, 1, 1 },
		{ OP_GT, UINT32_MAX, 0, 1, 0 },
		{ OP_GE, -1, 0, 0, 0 },
		{ OP_GE, 2, 2, 1, 1 },
		{ OP_ABS, 0, -5, 5, 5 },
		{ OP_NEG, 0, 5, -5, -5 },
		{ OP_NOT, 0, 5, -6, -6 },
	};

	for (int narrow = 0; narrow < 2; narrow++) {
		struct bench *bench = plain_bench(narrow ? "i386" : "x86_64", *state);

		for (size_t i = 0; i < COUNT_OF(cases); i++)
			expect(arena_printf(*state, "%" PRId64,
					    narrow ? cases[i].narrow : cases[i].wide),
			       LIT(cases[i].a), LIT(cases[i].b), { .code = cases[i].code }, VALUE);
		expect("computed", LIT(1), LIT(0), OP(DIV), VALUE);
		expect("computed", LIT(1), LIT(0), OP(MOD), VALUE);
	}
}

static void stack_operations(void **state)
{
	/* What becomes of the stack 17 29 1000, top first. */
	static const struct {
		struct op op;
		const char *after[5];
	} cases[] = {
		{ OP(DUP), { "17", "17", "29", "1000", "none" } },
		{ OP(DROP), { "29", "1000", "none" } },
		{ WITH(PICK, 2), { "1000", "17", "29", "1000", "none" } },
		{ OP(OVER), { "29", "17", "29", "1000", "none" } },
		{ OP(SWAP), { "29", "17", "1000", "none" } },
		{ OP(ROT), { "29", "1000", "17", "none" } },
	};
	struct bench *bench = plain_bench("x86_64", *state);

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		for (unsigned depth = 0; depth < 5 && cases[i].after[depth]; depth++)
			expect(cases[i].after[depth], LIT(1000), LIT(29), LIT(17), cases[i].op,
			       WITH(PICK, depth), VALUE);
}

static void branches(void **state)
{
	struct bench *bench = plain_bench("x86_64", *state);

	expect("7", LIT(7), LIT(1), WITH(BRA, 4), OP(NEG), VALUE);
	expect("-7", LIT(7), LIT(0), WITH(BRA, 4), OP(NEG), VALUE);
	expect("[7]", LIT(7), WITH(SKIP, 3), OP(NEG));
	expect("r1+24", WITH(BREGX, 1), LIT(3), OP(SWAP), WITH(PLUS_UCONST, 8), OP(SWAP), LIT(1),
	       OP(MINUS), OP(DUP), WITH(BRA, 2), OP(DROP), VALUE);
	expect("none", LIT(7), WITH(BREGX, 1), WITH(BRA, 4), OP(NEG));
	expect("none", LIT(7), WITH(SKIP, 9));
	expect("none", LIT(7), WITH(SKIP, 1));
}

static void frames_and_entry_values(void **state)
{
	struct bench *bench = plain_bench("x86_64", *state);
	struct op entry_value = { .code = OP_ENTRY_VALUE,
				  .data = encode(OPS(WITH(REGX, 5)), *state) };

	expect("[r6-8]", AT(FBREG, 0, -24));
	expect("entry(r5)", entry_value, VALUE);
	bench->site.at.address = ENTRY;
	expect("[r7-16]", AT(FBREG, 0, -24));
	expect("r5", entry_value, VALUE);
	bench->site.at.address = NO_RULE;
	expect("none", AT(FBREG, 0, -24));
	bench->site.body = NULL;
	expect("none", OP(CALL_FRAME_CFA));

	/* A register is the frame base only once the prologue has set it. */
	bench = bench_of("x86_64", OPS(WITH(REGX, 6)), *state);
	expect("[r6-24]", AT(FBREG, 0, -24));
	bench->site.at.address = ENTRY;
	expect("none", AT(FBREG, 0, -24));

	bench = bench_of("x86_64", OPS(OP(FBREG)), *state);
	expect("none", OP(FBREG));
}

static void pieces(void **state)
{
	struct bench *bench = plain_bench("x86_64", *state);

	expect("r3:32 r10:16", WITH(REGX, 3), WITH(PIECE, 4), WITH(REGX, 10), WITH(PIECE, 2));
	expect("r0:32 none:32 [r6+4]:32", WITH(REGX, 0), WITH(PIECE, 4), WITH(PIECE, 4),
	       AT(FBREG, 0, -12), WITH(PIECE, 4));
	expect("r0>>31:1 none:7 r1:8", WITH(REGX, 0), AT(BIT_PIECE, 1, 31), WITH(BIT_PIECE, 7),
	       WITH(REGX, 1), WITH(PIECE, 1));
	expect("none:32 1:32", OP(PARAMETER_REF), VALUE, WITH(PIECE, 4), LIT(1), VALUE,
	       WITH(PIECE, 4));
	expect("none", WITH(REGX, 3), WITH(PIECE, 4), WITH(REGX, 10));
}

static void what_is_not_exact_has_no_storage(void **state)
{
	struct bench *bench = plain_bench("i386", *state);

	expect("none", OP(NOP));
	expect("none", LIT(1), OP(PLUS));
	expect("none", WITH(REGX, 1), OP(DEREF));
	expect("none", WITH(REGX, 1), OP(UNINIT));
	expect("none", WITH(BREGX, 1), WITH(DEREF_SIZE, 8), VALUE);
	expect("none", AT(REGVAL_TYPE, 1, 4 << VALUE_TYPE_SHIFT | ENCODING_FLOAT), VALUE);
	expect("none", LIT(8), OP(TLS_ADDRESS));
	expect("none", OP(LOST_ADDR));
	expect("none", LIT(8), WITH(UNKNOWN, 0xe5));
	expect("none", LIT(1), OP(DUP), WITH(SKIP, 1));
}

static void parts_of_a_storage(void **state)
{
	struct bench *bench = plain_bench("x86_64", *state);

	expect_part("[r1+12]>>3", 35, 4, AT(BREGX, 1, 8));
	expect_part("[r1+4]", -UINT64_C(32), 32, AT(BREGX, 1, 8));
	expect_part("r1>>16", 16, 16, WITH(REGX, 1));
	expect_part("none", 56, 16, WITH(REGX, 1));
	expect_part("770", 8, 16, DATA(IMPLICIT_VALUE, "\1\2\3\4"));
	expect_part("none", 24, 16, DATA(IMPLICIT_VALUE, "\1\2\3\4"));
	expect_part("r2>>8", 40, 8, WITH(PIECE, 4), WITH(REGX, 2), WITH(PIECE, 4));
	expect_part("none", 24, 16, WITH(REGX, 1), WITH(PIECE, 4), WITH(REGX, 2), WITH(PIECE, 4));

	bench = plain_bench("s390x", *state);
	expect_part("r1>>32", 16, 16, WITH(REGX, 1));
	expect_part("515", 8, 16, DATA(IMPLICIT_VALUE, "\1\2\3\4"));
	expect_part("r2>>16", 40, 8, WITH(PIECE, 4), WITH(REGX, 2), WITH(PIECE, 4));
}

#define expect_low(text, bits, ...)                                                                \
	assert_string_equal(                                                                       \
		term_text(term_low_bits(                                                           \
				  storage_of(bench, OPS(WITH(BREGX, 1), __VA_ARGS__, VALUE)).term, \
				  bits),                                                           \
			  *state),                                                                 \
		text)

static void widening_is_dropped_only_if_it_keeps_the_low_bits(void **state)
{
	struct bench *bench = plain_bench("x86_64", *state);

	expect_low("r1", 8, LIT(0xff), OP(AND));
	expect_low("computed", 16, LIT(0xff), OP(AND));
	expect_low("r1", 32, LIT(32), OP(SHL), LIT(32), OP(SHRA));
	expect_low("computed", 32, LIT(48), OP(SHL), LIT(48), OP(SHR));
	expect_low("computed", 8, LIT(32), OP(SHL), LIT(40), OP(SHR));
	expect_low("r1", 16, WITH(CONVERT, 2 << VALUE_TYPE_SHIFT), WITH(CONVERT, 0));
	expect_low("computed", 32, WITH(CONVERT, 2 << VALUE_TYPE_SHIFT), WITH(CONVERT, 0));
}

static void a_location_holds_from_its_start_to_before_its_end(void **state)
{
	struct binding binding = { 0 };

	vec_push(*state, &binding.locations,
		 (struct location){ .start = { 8, 1 }, .end = { 8, 3 } });
	vec_push(*state, &binding.locations,
		 (struct location){ .start = { 8, 3 }, .end = { 12, 0 } });
	assert_null(location_at(&binding, (struct view_address){ 8, 0 }));
	assert_ptr_equal(location_at(&binding, (struct view_address){ 8, 1 }),
			 &binding.locations.at[0]);
	assert_ptr_equal(location_at(&binding, (struct view_address){ 8, 3 }),
			 &binding.locations.at[1]);
	assert_ptr_equal(location_at(&binding, (struct view_address){ 11, 9 }),
			 &binding.locations.at[1]);
	assert_null(location_at(&binding, (struct view_address){ 12, 0 }));
}

static void a_loop_through_the_first_operation_ends(void **state)
{
	struct bench *bench = plain_bench("x86_64", *state);
	struct bytes cut = encode(OPS(WITH(SKIP, 1)), *state);

	expect("none", WITH(SKIP, 0));
	cut.size--;
	assert_int_equal(
		location_storage(question_on(bench->arch, bench->arena), &bench->site, NULL, cut)
			.kind,
		STORAGE_NONE);
}

static long bytes_taken(struct arena *arena)
{
	return (long)obstack_memory_used(&arena->stack) - (long)obstack_room(&arena->stack);
}

/* The limit on steps must cover an expression and its frame bases together. */
static void an_endless_frame_base_takes_little_memory(void **state)
{
	struct bench *bench =
		bench_of("x86_64", OPS(LIT(1), OP(NEG), OP(DROP), WITH(SKIP, 0)), *state);
	struct op *ops = arena_array(*state, struct op, MAX_OPS + 1);

	for (unsigned i = 0; i < MAX_OPS / 4; i++)
		ops[i].code = OP_FBREG;

	long before = bytes_taken(bench->arena);

	assert_int_equal(storage_of(bench, ops).kind, STORAGE_NONE);
	assert_in_range(bytes_taken(bench->arena) - before, 1, 4 << 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(simple_locations),
		TEST(arithmetic_is_in_the_targets_word),
		TEST(stack_operations),
		TEST(branches),
		TEST(frames_and_entry_values),
		TEST(pieces),
		TEST(what_is_not_exact_has_no_storage),
		TEST(parts_of_a_storage),
		TEST(widening_is_dropped_only_if_it_keeps_the_low_bits),
		TEST(a_location_holds_from_its_start_to_before_its_end),
		TEST(a_loop_through_the_first_operation_ends),
		TEST(an_endless_frame_base_takes_little_memory),
	};

	return cmocka_run_group_tests_name("evaluate", tests, NULL, NULL);
}
