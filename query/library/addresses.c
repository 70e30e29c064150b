#include <inttypes.h>

#include "query/library/handle.h"
#include "query/sites/frames.h"
#include "query/target/checks.h"

const struct probedex_position *export_position(struct arena *arena,
						const struct position *position)
{
	uint32_t count = position->frames.count;
	struct probedex_position *own = arena_alloc(arena, sizeof(*own));
	struct probedex_frame *frames = arena_alloc(arena, count * sizeof(*frames));
	const struct probedex_frame **list =
		arena_array(arena, const struct probedex_frame *, count + 1);

	for (uint32_t i = 0; i < count; i++) {
		const struct frame *frame = &position->frames.at[i];

		frames[i] = (struct probedex_frame){ frame->function, frame->path, frame->line,
						     frame->inlined };
		list[i] = &frames[i];
	}
	*own = (struct probedex_position){ position->module,
					   position->symbol ? position->symbol : "",
					   position->offset, list };
	return own;
}

static bool read_load_map(struct probedex *handle)
{
	struct question *lasting = &handle->lasting;

	question_end(lasting);
	question_begin(lasting, &handle->indexes, &(struct question_options){ 0 });
	handle->has_load_map = check_vmlinux(&handle->kernel, lasting) &&
			       load_map_read(&handle->load_map, &handle->kernel, lasting);
	*handle->question->error = *lasting->error;
	return handle->has_load_map;
}

static bool find_position(struct call_of_library *call, struct position *position)
{
	struct probedex *handle = call->handle;
	bool returns = call->flags & PROBEDEX_ADDRESS_RETURN;
	struct printed_frame frame = { call->text, NULL, call->address, 0, returns };
	uint64_t back = returns ? 1 : 0;

	if (call->flags & ~(uint32_t)(PROBEDEX_ADDRESS_RETURN | PROBEDEX_ADDRESS_LIVE))
		return lacks_option(call->question->error);
	if (!(call->flags & PROBEDEX_ADDRESS_LIVE))
		return call->text
			       ? frame_position(call->question, &frame, position)
			       : linked_position(call->question, call->address, returns, position);
	if (call->text)
		return fail(call->question->error, ERROR_USAGE, "a live address takes no symbol");
	if ((!handle->has_load_map && !read_load_map(handle)) ||
	    !load_map_position(&handle->load_map, call->question, call->address - back, position))
		return false;
	position->offset += back;
	return true;
}

static bool symbolize(struct call_of_library *call)
{
	struct position position = { 0 };

	if (!find_position(call, &position))
		return false;
	if (!position.symbol)
		return fail(call->question->error, ERROR_NOT_FOUND, "no symbol is at %#" PRIx64,
			    call->address);
	call->result = export_position(call->question->arena, &position);
	return true;
}

enum probedex_status probedex_symbolize(struct probedex *handle, const char *symbol,
					uint64_t address, uint32_t flags,
					const struct probedex_options *options,
					const struct probedex_position **position)
{
	return library_call(&(struct call_of_library){ handle, options, symbolize, (void *)position,
						       .text = symbol, .address = address,
						       .flags = flags });
}
