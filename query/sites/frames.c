#include "query/sites/frames.h"

#include <inttypes.h>

#include "query/sites/modules.h"
#include "query/sites/symbols.h"
#include "schema/base/text.h"

/* References to the symbols of one index that have the frame's name, and its size if `sized`. */
static u64_vec candidates(struct question *question, struct store *store,
			  const struct printed_frame *frame, bool sized)
{
	struct name name = store_name(store, frame->symbol, question->arena);
	u64_vec refs = { 0 };

	for (enum name_kind kind = NAMED_CODE; kind <= NAMED_DATA; kind++)
		vec_each (ref, &name.refs[kind])
			if (!sized || symbol_has_size(store_module(store, ref_object(*ref)),
						      ref_number(*ref), frame->size))
				vec_push(question->arena, &refs, *ref);
	u64s_sort_unique(&refs);
	return refs;
}

/* Takes the frame's module or that of -m, or else one with the symbol, preferably of its size. */
static const struct module *home_of(struct question *question, const struct printed_frame *frame)
{
	const struct module *module;
	module_vec modules = { 0 };

	if (frame->module)
		return module_find(question, frame->module);
	if (!module_if_named(question, question->options.module, &module) || module)
		return module;
	for (int sized = frame->size != 0; sized >= 0 && !modules.count; sized--) {
		vec_each (store, &question->indexes->stores) {
			u64_vec refs = candidates(question, *store, frame, sized);

			modules_add(question, &modules, *store, &refs);
		}
	}
	return modules.count
		       ? module_choose(question, &modules, question->options.module, frame->symbol)
		       : store_module(question->indexes->stores.at[0], 0);
}

static bool find_start(struct question *question, const struct module *module,
		       const struct printed_frame *frame, uint64_t *start)
{
	u64_vec named = candidates(question, module->store, frame, false);

	if (!frame->size || !refs_within(&named, module).count)
		return address_of_symbol(question, module, frame->symbol, start);

	u64_vec sized = candidates(question, module->store, frame, true);

	sized = refs_within(&sized, module);
	if (!sized.count || frame->offset > frame->size)
		return fail(
			question->error, ERROR_NOT_FOUND,
			"%s+%#" PRIx64 "/%#" PRIx64
			" does not fit any %s of %s, so it is another build's frame; use the index of that build",
			frame->symbol, frame->offset, frame->size, frame->symbol,
			module->object.name);
	*start = ref_number(sized.at[0]);
	return sized.count == 1 || fail(question->error, ERROR_AMBIGUOUS,
					"%s has %u symbols named %s of that size; give an address",
					module->object.name, sized.count, frame->symbol);
}

static void warn_if_past_end(struct question *question, const struct module *module,
			     const struct printed_frame *frame, uint64_t start)
{
	const struct symbol *symbol = symbol_named_at(module, start, frame->symbol);

	if (symbol && symbol->size && frame->offset >= symbol->size)
		question_warn(question,
			      "%s+%#" PRIx64 " is past the end of %s, which has %#" PRIx64
			      " bytes; is the offset of another build?",
			      frame->symbol, frame->offset, frame->symbol, symbol->size);
}

/* Only its place in an oops tells a return address from the address that faulted. */
static void warn_of_call(struct question *question, const struct printed_frame *frame,
			 const struct position *position, const struct position *before)
{
	const struct frame *call = before->frames.at;

	if (call && position->frames.count && call->line &&
	    (call->line != position->frames.at->line ||
	     !text_is(call->path, position->frames.at->path)))
		question_warn(
			question,
			"if %s+%#" PRIx64
			" is a return address, as in a call trace, the call is at %s:%u; %s+%#" PRIx64
			" shows it",
			frame->symbol, frame->offset, call->path, call->line, frame->symbol,
			frame->offset - 1);
}

bool frame_position(struct question *question, const struct printed_frame *frame,
		    struct position *position)
{
	const struct module *module = home_of(question, frame);
	uint64_t start;

	*position = (struct position){ 0 };
	if (!module || !find_start(question, module, frame, &start))
		return false;
	if (!frame->size && !frame->returns)
		warn_if_past_end(question, module, frame, start);

	/* A call that never returns may be a function's last instruction. */
	bool after_call = frame->returns || (frame->size && frame->offset == frame->size);
	uint64_t back = after_call ? 1 : 0, address = start + frame->offset - back;

	if (is_vmlinux(module) ||
	    object_section(&module->object, start) == object_section(&module->object, address))
		*position = position_of_address(question, module, address);
	position->offset += back;
	if (frame->size && frame->offset && !after_call) {
		struct position before = position_of_address(question, module, address - 1);

		warn_of_call(question, frame, position, &before);
	}
	return true;
}

/*
 * The entries are x86's, then arm64's, RISC-V's and 32-bit Arm's. A breakpoint's trap is left out,
 * as it reports the next address.
 */
bool frame_is_interrupt_entry(const char *symbol)
{
	static const char *const prefixes[] = {
		"asm_exc_",
		"asm_sysvec_",
		"asm_common_interrupt",
		"asm_spurious_interrupt",
		"asm_fred_entrypoint_kernel",
		"end_repeat_nmi",
		"el1h_64_",
		"el1_irq",
		"el1_sync",
		"ret_from_exception",
		"__irq_svc",
		"__dabt_svc",
	};

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (starts_with(symbol, prefixes[i]))
			return !ends_with(symbol, "_handler") && !text_is(symbol, "asm_exc_int3");
	return false;
}

bool frame_is_trampoline(const char *symbol)
{
	return ends_with(symbol, "kretprobe_trampoline") ||
	       text_is(symbol, "arch_rethook_trampoline") || text_is(symbol, "return_to_handler");
}

bool linked_position(struct question *question, uint64_t address, bool returns,
		     struct position *position)
{
	const struct module *module;

	if (!module_if_named(question, question->options.module, &module))
		return false;
	if (!module)
		module = store_module(question->indexes->stores.at[0], 0);
	if (!is_vmlinux(module))
		return frame_position(question,
				      &(struct printed_frame){ ".text", module->object.name,
							       address, 0, returns },
				      position);

	uint64_t back = returns ? 1 : 0;

	*position = position_of_address(question, module, address - back - module->object.base);
	position->offset += back;
	return true;
}
