/* Evaluates an expression at a site of a small function, and takes some bits of the result. */
#include "query/expr/value.h"
#include "tests/fuzz/fuzz.h"

enum { ENTRY = 0x100, SIZE = 16 };

/* A prologue, a steady frame, and an end about which the frame information says nothing. */
static struct body small_body(struct arena *arena, struct bytes frame_base, bool everywhere)
{
	struct body body = { .frame_base.everywhere = everywhere };
	struct scope scope = { .kind = SCOPE_FUNCTION };

	vec_push(arena, &scope.ranges, (struct range){ ENTRY, ENTRY + SIZE });
	vec_push(arena, &scope.entries, (struct view_address){ ENTRY, 0 });
	vec_push(arena, &body.scopes, scope);
	vec_push(arena, &body.rows, (struct row){ .address = ENTRY });
	vec_push(arena, &body.rows, (struct row){ .address = ENTRY + 2 });
	vec_push(arena, &body.frame_rules, (struct frame_rule){ ENTRY, 7, 8 });
	vec_push(arena, &body.frame_rules, (struct frame_rule){ ENTRY + 4, 6, 16 });
	vec_push(arena, &body.frame_rules, (struct frame_rule){ ENTRY + 12, NO_REGISTER, 0 });
	vec_push(arena, &body.frame_base.locations,
		 (struct location){ { ENTRY, 0 }, { ENTRY + SIZE - 1, 0 }, frame_base });
	return body;
}

static void check_storage(const struct storage *storage, uint64_t bits)
{
	require(storage->kind != STORAGE_NONE || storage->why);
	require(storage->kind != STORAGE_PIECES || storage->pieces.count);
	if (storage->kind == STORAGE_MEMORY || storage->kind == STORAGE_TERM) {
		require(storage->term);

		const struct term *term = term_low_bits(storage->term, bits);

		require((term->kind == TERM_LOAD || term->kind == TERM_OPERATION ||
			 term->kind == TERM_ENTRY) == (term->left != NULL));
	}
	vec_each (piece, &storage->pieces) {
		require(piece->kind != STORAGE_PIECES);
		check_storage(piece, bits);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const arches[] = { "x86_64", "i386", "arm64", "s390x" };
	struct arena arena;
	struct cursor in = cursor_over((struct bytes){ data, size });
	struct scene scene;

	arena_init(&arena);
	DEFER(arena_free, &arena);
	if (size < sizeof(scene))
		return 0;
	memcpy(&scene, get_raw(&in, sizeof(scene)).at, sizeof(scene));

	struct body body =
		small_body(&arena, get_raw(&in, scene.frame_base_size), scene.address & SIZE);
	struct module module = { 0 };
	struct site site = { .module = &module,
			     .body = scene.address < 7 * 2 * SIZE ? &body : NULL,
			     .at.address = ENTRY + scene.address % SIZE };
	struct indexes indexes = { .arch = arch_named(arches[scene.arch % COUNT_OF(arches)]) };

	require(indexes.arch);
	indexes.word = indexes.arch->word;

	struct question *question = next_question(&indexes, (struct question_options){ 0 });

	/* An index may be negative, so the offset wraps. */
	struct value value = { .storage = location_storage(question, &site, &module,
							   get_raw(&in, in.left)),
			       .whole_bits = scene.whole_bits,
			       .bit_offset = scene.bit_offset - UINT64_C(16) };
	struct storage part = value_storage(question, &value, scene.bits);

	check_storage(&value.storage, scene.bits);
	check_storage(&part, scene.bits);
	require(part.kind != STORAGE_PIECES && part.kind != STORAGE_BYTES);
	require(part.kind != STORAGE_MEMORY || part.shift < 8);
	return 0;
}
