#include "tests/simulator/recording.h"

#include <assert.h>

#include "schema/base/file.h"

static uint64_t get_word(struct cursor *in)
{
	return get_fixed(in, sizeof(uint64_t), false);
}

void playback_open(struct playback *playback, const char *path, struct arena *arena)
{
	struct cursor in = cursor_over(file_read(path, INT32_MAX / 2, arena));
	uint64_t start = get_word(&in);
	struct bytes first = get_raw(&in, get_word(&in));
	uint8_t *memory = arena_copy(arena, first.at, first.size);

	assert(!in.bad);
	*playback = (struct playback){ .rest = in,
				       .moment = { .memory_start = start,
						   .memory = { memory, first.size },
						   .time = 1000000000,
						   .task_name = "work" },
				       .memory = memory,
				       .arena = arena };
}

/* A call is an instruction that pushes the address after itself. */
static void follow_calls(struct playback *playback, uint64_t last_ip, uint64_t last_sp)
{
	enum { LONGEST_CALL = 7 };
	struct moment *moment = &playback->moment;
	uint64_t sp = moment->registers[MOMENT_SP], top;

	while (playback->frames.count && sp > *vec_last(&playback->frames))
		moment->callers.count = --playback->frames.count;
	if (sp != last_sp - sizeof(top) || sp - moment->memory_start >= moment->memory.size)
		return;
	memcpy(&top, playback->memory + (sp - moment->memory_start), sizeof(top));
	if (top - last_ip <= LONGEST_CALL && moment->registers[MOMENT_IP] != top) {
		vec_push(playback->arena, &playback->frames, sp);
		vec_push(playback->arena, &moment->callers, top);
	}
}

bool playback_step(struct playback *playback)
{
	struct moment *moment = &playback->moment;
	uint64_t last_ip = moment->registers[MOMENT_IP], last_sp = moment->registers[MOMENT_SP];

	if (!playback->rest.left)
		return false;
	for (size_t i = 0; i < MOMENT_REGISTERS; i++)
		moment->registers[i] = get_word(&playback->rest);
	for (uint64_t changes = get_word(&playback->rest); changes; changes--) {
		uint64_t offset = get_word(&playback->rest), word = get_word(&playback->rest);

		memcpy(playback->memory + offset, &word, sizeof(word));
	}
	moment->time += 1000;
	follow_calls(playback, last_ip, last_sp);
	return true;
}
