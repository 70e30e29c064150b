/* Writes seeds into DIR/blocks and DIR/expression with the encoders, so they follow the format. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/sample.h"

enum { BLOCKS_PER_STREAM = 16, EXPRESSIONS = 256 };

static void save(const char *path, struct bytes bytes)
{
	FILE *file = fopen(path, "wb");

	if (!file || fwrite(bytes.at, 1, bytes.size, file) != bytes.size || fclose(file)) {
		perror(path);
		exit(1);
	}
}

static struct bytes roll_expression(struct dice *dice)
{
	static const struct op bases[] = { { .code = OP_CALL_FRAME_CFA },
					   { .code = OP_REGX, .number = 6 } };
	static const uint8_t sources[] = { OP_CONSTU, OP_CONSTU, OP_BREGX, OP_FBREG };
	struct buffer out = { .arena = dice->arena };
	struct scene scene = { .bit_offset = 16, .bits = 32, .whole_bits = 64 };

	scene.arch = (uint8_t)roll(dice, 256);
	scene.address = (uint8_t)roll(dice, 256);
	put_raw(&out, &scene, sizeof(scene));
	op_encode(&out, &bases[roll(dice, COUNT_OF(bases))]);
	out.at[offsetof(struct scene, frame_base_size)] = (uint8_t)(out.size - sizeof(scene));
	for (uint32_t pieces = roll(dice, 3), i = 0; i < pieces || !i; i++) {
		struct op op = roll_op(dice);

		for (uint32_t operands = roll(dice, 4); operands; operands--)
			op_encode(&out,
				  &(struct op){ .code = sources[roll(dice, COUNT_OF(sources))],
						.number = operands });
		op_encode(&out, &op);
		if (roll(dice, 2))
			op_encode(&out, &(struct op){ .code = OP_STACK_VALUE });
		if (pieces)
			op_encode(&out, &(struct op){ .code = OP_PIECE, .number = 4 });
	}
	return buffer_bytes(&out);
}

int main(int argc, char **argv)
{
	struct arena arena = { 0 };
	DEFER(arena_free, &arena);
	struct dice dice = { 1, &arena };

	arena_init(&arena);
	if (argc != 2) {
		fputs("usage: seeds DIR\n", stderr);
		return 2;
	}
	for (enum stream stream = STREAM_BODIES; stream < STREAM_END; stream++)
		for (unsigned i = 0; i < BLOCKS_PER_STREAM; i++)
			save(arena_printf(&arena, "%s/blocks/%d-%u", argv[1], stream, i),
			     sample_block(stream, i, i ? 1 : 3, &arena).bytes);
	for (unsigned i = 0; i < EXPRESSIONS; i++)
		save(arena_printf(&arena, "%s/expression/%u", argv[1], i), roll_expression(&dice));
	return 0;
}
