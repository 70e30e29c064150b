/* Expressions as GCC writes them, against what C makes of the source that they stand for. */
#include "tests/unit/unit.h"

#include "query/term/evaluator.h"
#include "query/term/location.h"
#include "schema/type.h"
#include "tests/unit/sample.h"

#define OP(name) { .code = OP_##name }
#define WITH(name, operand) { .code = OP_##name, .number = (operand) }
#define A WITH(BREGX, 0)
#define B WITH(BREGX, 1)
#define TO(size, encoding) WITH(CONVERT, (size) << VALUE_TYPE_SHIFT | ENCODING_##encoding)

enum { ROUNDS = 3000 };

struct source {
	const char *text;
	unsigned bits;
	bool certain; /* DWARF leaves no width open */
	struct op ops[12];
};

/* Each is C, the bits of its type, whether it is certain, and its DWARF. */
#define SOURCES(X)                                                                              \
	X(a *b + 7, 64, true, A, B, OP(MUL), WITH(PLUS_UCONST, 7))                              \
	X(~a ^ -b, 64, true, A, OP(NOT), B, OP(NEG), OP(XOR))                                   \
	X((int64_t)a >> 3, 64, true, A, WITH(CONSTU, 3), OP(SHRA))                              \
	X(a >> 40, 32, true, A, WITH(CONSTU, 40), OP(SHR))                                      \
	X(a >> 4 & 15, 64, true, A, WITH(CONSTU, 4), OP(SHR), WITH(CONSTU, 15), OP(AND))        \
	X((int64_t)a < (int64_t)b, 8, true, A, B, OP(LT))                                       \
	X((int64_t)a < (int64_t)b ? a : b, 64, true, A, OP(DUP), B, OP(SWAP), OP(OVER), OP(LT), \
	  WITH(BRA, 8), OP(SWAP), OP(DROP))                                                     \
	X(a / b, 64, true, A, TO(8, UNSIGNED), B, TO(8, UNSIGNED), OP(DIV), WITH(CONVERT, 0))   \
	X((int64_t)(int16_t)a, 64, true, A, TO(2, SIGNED), TO(8, SIGNED))                       \
	X((uint32_t)a > (uint32_t)b, 8, true, A, TO(4, UNSIGNED), B, TO(4, UNSIGNED), OP(GT))   \
	X(a >> 3, 32, false, A, WITH(CONSTU, 3), OP(SHR))                                       \
	X((uint32_t)a >> 3, 32, false, A, WITH(CONSTU, 3), OP(SHR))                             \
	X((uint8_t)a >> 4, 8, false, A, WITH(CONSTU, 4), OP(SHR))                               \
	X((int32_t)a >> 2, 32, false, A, WITH(CONSTU, 2), OP(SHRA))                             \
	X((int32_t)a / 7 + 1, 32, false, A, WITH(CONSTU, 7), OP(DIV), WITH(PLUS_UCONST, 1))     \
	X((uint32_t)a / 7, 64, false, A, WITH(CONSTU, 7), OP(DIV), WITH(CONSTU, UINT32_MAX),    \
	  OP(AND))                                                                              \
	X((uint32_t)a % 7, 32, false, A, WITH(CONSTU, 7), OP(MOD))                              \
	X(llabs((int32_t)a), 32, false, A, OP(ABS))

static bool read_register(const void *registers, const struct term *term, uint64_t *number)
{
	*number = ((const uint64_t *)registers)[term->number];
	return true;
}

static const struct term *value_of(const struct source *source, struct arena *arena)
{
	struct buffer expression = { .arena = arena };

	for (const struct op *op = source->ops; op->code; op++)
		op_encode(&expression, op);
	put_byte(&expression, OP_STACK_VALUE);

	struct storage storage = location_storage(question_on("x86_64", arena), &(struct site){ 0 },
						  NULL, buffer_bytes(&expression));

	check(source->text, storage.kind == STORAGE_TERM);
	return storage.term;
}

static void a_computed_value_is_right_or_withheld(void **state)
{
#define SOURCE(c, bits, certain, ...) { #c, bits, certain, { __VA_ARGS__ } },
	static const struct source sources[] = { SOURCES(SOURCE) };
	struct dice dice = { 1, *state };
	unsigned given[COUNT_OF(sources)] = { 0 };

	for (unsigned round = 0; round < ROUNDS; round++) {
		uint64_t a = roll_bits(&dice, 64), b = roll_bits(&dice, 64) | 1,
			 registers[] = { a, b }, result;
#define RESULT(c, ...) (uint64_t)(c),
		const uint64_t expected[] = { SOURCES(RESULT) };

		for (size_t i = 0; i < COUNT_OF(sources); i++) {
			if (term_evaluate(&(struct machine_state){ .word = 8,
								   .leaf = read_register,
								   .context = registers },
					  value_of(&sources[i], *state), sources[i].bits,
					  &result) != STATUS_KNOWN)
				continue;
			given[i]++;
			check(sources[i].text, result == low_bits(expected[i], sources[i].bits));
		}
	}
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		check(sources[i].text,
		      sources[i].certain ? given[i] == ROUNDS : given[i] > ROUNDS / 8);
}

static void a_division_by_zero_has_no_value(void **state)
{
	static const struct source source = { "a / b", 64, true, { A, B, OP(DIV) } };
	uint64_t registers[] = { 1, 0 }, result;

	assert_int_equal(term_evaluate(&(struct machine_state){ .word = 8,
								.leaf = read_register,
								.context = registers },
				       value_of(&source, *state), 64, &result),
			 STATUS_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_computed_value_is_right_or_withheld),
		TEST(a_division_by_zero_has_no_value),
	};

	return cmocka_run_group_tests_name("compute", tests, NULL, NULL);
}
