#include "query/oops/locate.h"

#include "query/oops/addresses.h"
#include "query/oops/quote.h"
#include "schema/base/text.h"

/* A kprobe at a function's entry reports an address within so many bytes of it. */
enum { ENTRY_BYTES = 10 };

static bool check_module(struct question *question, const struct decoded_frame *frame)
{
	const struct position *position = &frame->position;
	const char *id = frame->scanned.module_id;

	return !id || text_is(id, bytes_hex(question->arena, position->owner->object.build_id)) ||
	       fail(question->error, ERROR_WRONG_KERNEL,
		    "the module %s has the build id %s, and the indexed one another; index that build",
		    position->module, id);
}

/* The kernel printed the name, so no similar one is sought, which would be slow. */
static bool has_module(struct question *question, const char *name)
{
	return !name || indexes_module(question->indexes, name, question->arena) ||
	       fail(question->error, ERROR_NOT_FOUND,
		    "the index has no module %s; index the module too", name);
}

static bool find_by_offset(struct question *question, enum frame_sense sense,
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
	if (sense == SENSE_EITHER && !printed.returns) {
		enum call_evidence call = call_before(question, position->owner, position->address);

		if (call == CALL_PRECEDES || (call == CALL_UNKNOWN && printed.size))
			return find_by_offset(question, SENSE_RETURN, frame);
	}
	frame->exact = !printed.returns;
	return check_module(question, frame);
}

static void take_address(struct question *question, const struct code_address *found,
			 struct decoded_frame *frame)
{
	struct printed_frame *printed = &frame->scanned.printed;
	struct position *position = &frame->position;

	frame->exact = frame->sense == SENSE_EXACT;
	if (frame->sense == SENSE_EITHER)
		frame->exact = call_before(question, found->module, found->address) == CALL_ABSENT;
	if (frame->exact) {
		*position = position_of_address(question, found->module, found->address);
	} else {
		*position = position_of_address(question, found->module, found->address - 1);
		position->offset++;
	}

	/* Of several names for one address, the log's is kept. */
	if (position->symbol && (!*printed->symbol || position->offset != found->offset))
		printed->symbol = position->symbol;
	printed->offset = position->offset;
	frame->scanned.lacks_offset = false;
}

/*
 * This judges a frame with neither a size nor an address that would tell two builds apart. A call
 * before a return address does tell. Nothing does for an exact one, so the user must have chosen
 * the index.
 */
static bool is_plausible(struct question *question, const struct decoded_frame *frame,
			 bool is_vouched_for)
{
	const struct position *position = &frame->position;

	if (!frame->exact) {
		enum call_evidence call =
			call_before(question, position->owner, position->address + 1);

		return call == CALL_PRECEDES || (call == CALL_UNKNOWN && is_vouched_for);
	}

	/* A first frame that is far into its function may as well be a user program's. */
	return is_vouched_for && (frame->sense == SENSE_EXACT || position->offset < ENTRY_BYTES);
}

static bool find_position(const struct kernels *kernels, const struct kernel_name *name,
			  struct question *question, struct decoded_frame *frame)
{
	const struct scanned_frame *scanned = &frame->scanned;
	bool is_bare = frame_is_bare(scanned), is_vouched_for = kernels->only_given;
	struct code_address found = { .confirmed = scanned->printed.size != 0 };

	if (!has_module(question, scanned->printed.module))
		return false;
	if (is_bare) {
		if (!address_of_bare_frame(question, name, scanned, &found))
			return false;
		take_address(question, &found, frame);
		is_vouched_for = is_vouched_for || *name->release;
	} else if (scanned->address) {
		if (!address_of_named_frame(question, scanned, &found))
			return false;
		take_address(question, &found, frame);

		/* A module that is not indexed may have a function of the same name. */
		is_vouched_for = is_vouched_for && scanned->printed.module;
	} else if (!find_by_offset(question, frame->sense, frame)) {
		return false;
	}
	frame->unchecked = !found.confirmed && !is_plausible(question, frame, is_vouched_for);
	return true;
}

/* Whether the object has the frame's function, but at another address or with another size. */
static bool shows_other_build(struct question *question, const struct scanned_frame *frame,
			      const char *object)
{
	const struct printed_frame *printed = &frame->printed;
	const struct module *module = indexes_module(question->indexes, object, question->arena);

	/* The place of an exception does not name its module, so it may be a namesake in one. */
	if (frame->numbered || frame->sampled)
		return question->error->code == ERROR_WRONG_KERNEL;

	/* A size that is less than the offset was cut short. */
	if (!module || !printed->size || printed->offset > printed->size ||
	    question->error->code != ERROR_NOT_FOUND)
		return false;

	struct name name = store_name(module->store, printed->symbol, question->arena);

	return refs_within(&name.refs[NAMED_CODE], module).count != 0;
}

/* A frame of bpftrace's may be a user program's, and BPF's code is in no index. */
static bool is_worth_a_warning(const struct scanned_frame *frame, enum error_code code)
{
	if (frame->doubtful || starts_with(frame->printed.symbol, "bpf_"))
		return false;
	if (code == ERROR_AMBIGUOUS || code == ERROR_WRONG_KERNEL)
		return true;
	return frame->printed.size || (frame->address && !frame->sampled);
}

static void explain_failure(struct kernels *kernels, const struct kernel_name *name,
			    struct question *question, const struct scanned_frame *frame)
{
	const struct printed_frame *printed = &frame->printed;
	const char *object = printed->module ? printed->module : "vmlinux";
	enum error_code code = question->error->code;

	if (!is_worth_a_warning(frame, code))
		return;
	if (shows_other_build(question, frame, object))
		kernels_distrust(kernels, name, object);
	if (kernels_is_news(kernels, name, code == ERROR_AMBIGUOUS ? printed->symbol : object))
		question_warn(question, "some frames get no lines: %s", question->error->message);
}

void frame_locate(struct kernels *kernels, const struct kernel_name *name,
		  struct question *question, struct decoded_frame *frame)
{
	if (frame_is_bare(&frame->scanned) && !name->has_offset)
		return;
	if (!kernels_choose(kernels, name, question))
		return;

	struct trial trial = trial_begin(question);
	bool found = find_position(kernels, name, question, frame);

	trial_undo(&trial);
	if (!found || !question_intact(question)) {
		frame->position = (struct position){ 0 };
		explain_failure(kernels, name, question, &frame->scanned);
	} else if (kernels_distrusts(kernels, name, frame->position.module)) {
		frame->unchecked = true;
	} else if (frame->scanned.role == ROLE_STOPPED && !frame->unchecked) {
		frame->statements = quote_position(question, &frame->position);
	}
}
