#include "query/oops/locate.h"

#include "query/sites/calls.h"
#include "schema/base/text.h"

static bool follows_call(struct question *question, const struct position *position, bool otherwise)
{
	enum { X86_DIRECT = 5, X86_LONGEST = 7, ARM64_LENGTH = 4 };
	bool is_arm64 = text_is(question->indexes->arch->name, "arm64");
	call_vec calls = { 0 };

	if (!calls_of(question, position->owner, position->address, &calls))
		return otherwise;
	vec_each (call, &calls) {
		uint64_t length = position->address - call->address;

		if (!call->tail && (is_arm64	     ? length == ARM64_LENGTH
				    : call->indirect ? length >= 2 && length <= X86_LONGEST
						     : length == X86_DIRECT))
			return true;
	}
	return false;
}

static bool check_module(struct question *question, const struct decoded_frame *frame,
			 const struct position *position)
{
	const char *id = frame->scanned.module_id;

	return !id || text_is(id, bytes_hex(question->arena, position->owner->object.build_id)) ||
	       fail(question->error, ERROR_WRONG_KERNEL,
		    "the module %s has the build id %s, and the indexed one another; index that "
		    "build",
		    position->module, id);
}

static bool find_position(struct question *question, enum frame_sense sense,
			  struct decoded_frame *frame)
{
	struct printed_frame printed = frame->scanned.printed;
	struct position *position = &frame->position;

	printed.returns = sense == SENSE_RETURN || (printed.size && printed.offset == printed.size);
	if (!frame_position(question, &printed, position))
		return false;

	/* Without a size, only this shows that the offset is another build's. */
	if (!position->symbol || position->offset != printed.offset)
		return fail(question->error, ERROR_NOT_FOUND,
			    "an offset in %s is past its end, so it is another build's frame",
			    printed.symbol);
	if (sense == SENSE_EITHER && !printed.returns &&
	    follows_call(question, position, printed.size))
		return find_position(question, SENSE_RETURN, frame);
	frame->exact = !printed.returns;
	return check_module(question, frame, position);
}

void frame_locate(struct kernels *kernels, const struct kernel_name *name,
		  struct question *question, enum frame_sense sense, struct decoded_frame *frame)
{
	const struct printed_frame *printed = &frame->scanned.printed;

	if (!kernels_choose(kernels, name, question))
		return;

	struct remarks outer = question_swap_remarks(question, (struct remarks){ 0 });
	bool found = find_position(question, sense, frame);

	question_swap_remarks(question, outer);
	if (found && question_intact(question))
		return;
	frame->position = (struct position){ 0 };

	/* A frame without a size may be a user program's, and BPF's code is in no index. */
	bool is_ambiguous = question->error->code == ERROR_AMBIGUOUS;

	if ((printed->size || is_ambiguous) && !frame->scanned.doubtful &&
	    !starts_with(printed->symbol, "bpf_") &&
	    kernels_is_news(kernels, name,
			    is_ambiguous      ? printed->symbol
			    : printed->module ? printed->module
					      : "vmlinux"))
		question_warn(question, "some frames get no lines: %s", question->error->message);
}
