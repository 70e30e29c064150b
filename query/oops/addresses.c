/*
 * crash prints "vfs_write at ffffffff9474f215", and does not say where KASLR put the kernel. But
 * KASLR moves it by a multiple of a large alignment, so the address keeps its low bits. If
 * vfs_write was linked at ffffffff8134efe0, those bits say that the frame is vfs_write+0x235. In
 * another build, the offset that they give is almost never within the function.
 */
#include "query/oops/addresses.h"

#include <inttypes.h>

#include "query/sites/calls.h"
#include "schema/base/text.h"

typedef VEC(struct code_address) code_address_vec;

static bool is_arch(const struct question *question, const char *name)
{
	return text_is(question->indexes->arch->name, name);
}

enum call_evidence call_before(struct question *question, const struct module *module,
			       uint64_t address)
{
	enum { X86_SHORTEST = 2, X86_DIRECT = 5, X86_LONGEST = 7 };
	bool is_arm64 = is_arch(question, "arm64");
	call_vec calls = { 0 };

	if (!is_arm64 && !is_arch(question, "x86_64") && !is_arch(question, "i386"))
		return CALL_UNKNOWN;
	if (!address || !calls_of(question, module, address - 1, &calls))
		return CALL_UNKNOWN;
	vec_each (call, &calls) {
		uint64_t length = address - call->address;
		bool fits = length == (is_arm64 ? ARM64_INSTRUCTION : X86_DIRECT);

		/* The kernel rewrites an indirect call at boot, and may make it shorter. */
		if (!is_arm64 && call->indirect)
			fits = length >= X86_SHORTEST && length <= X86_LONGEST;
		if (fits && !call->tail)
			return CALL_PRECEDES;
	}

	const struct aliases *aliases = store_aliases(module, address - 1);

	return aliases && aliases->body ? CALL_ABSENT : CALL_UNKNOWN;
}

static uint64_t kernel_alignment(const struct question *question)
{
	if (is_arch(question, "x86_64"))
		return 2 << 20;
	return is_arch(question, "arm64") ? 64 << 10 : SMALLEST_PAGE;
}

/* The loader puts this section at the start of a page. Where it puts the others is not known. */
static const struct section *first_code_section(const struct module *module)
{
	vec_each (section, &module->object.sections)
		if (section->flags & SECTION_CODE && !(section->flags & SECTION_INIT))
			return section;
	return NULL;
}

/* A return address may be just past the end. A label ends where the next symbol starts. */
static bool is_within(const struct module *module, uint64_t start, uint64_t offset)
{
	uint64_t last = offset ? start + offset - 1 : start;
	const struct aliases *own = store_aliases(module, start);

	if (!own || offset > INT32_MAX ||
	    object_section(&module->object, start) != object_section(&module->object, last))
		return false;
	vec_each (symbol, &own->symbols)
		if (offset <= symbol->size)
			return true;

	const struct aliases *holder = store_aliases(module, last);

	return holder && holder->address == start;
}

static void add_in_vmlinux(struct question *question, const struct scanned_frame *frame,
			   const struct module *module, uint64_t start, code_address_vec *found)
{
	uint64_t alignment = kernel_alignment(question);

	for (uint64_t offset = (frame->address - module->object.base - start) % alignment;
	     is_within(module, start, offset); offset += alignment)
		if (frame->lacks_offset || offset == frame->printed.offset)
			vec_push(question->arena, found,
				 (struct code_address){ module, start + offset, offset, true });
}

static void add_in_module(struct question *question, const struct scanned_frame *frame,
			  const struct module *module, uint64_t start, code_address_vec *found)
{
	const struct section *first = first_code_section(module);
	bool is_in_first = first && object_section(&module->object, start) == first;
	uint64_t lowest =
		is_in_first ? (frame->address - start + first->address) % SMALLEST_PAGE : 0;

	if (!frame->lacks_offset) {
		uint64_t offset = frame->printed.offset;
		bool confirmed = is_in_first && offset % SMALLEST_PAGE == lowest;

		if (is_within(module, start, offset))
			vec_push(
				question->arena, found,
				(struct code_address){ module, start + offset, offset, confirmed });
		return;
	}

	/* The loaders of other architectures may put tables of their own before the code. */
	if (!is_in_first || !is_arch(question, "x86_64"))
		return;
	for (uint64_t offset = lowest; is_within(module, start, offset); offset += SMALLEST_PAGE)
		if (call_before(question, module, start + offset) == CALL_PRECEDES)
			vec_push(question->arena, found,
				 (struct code_address){ module, start + offset, offset, true });
}

/* The places that a frame can be, and whether the index has its symbol at all. */
struct candidates {
	code_address_vec in_vmlinux, in_modules;
	bool named_in_vmlinux, named_in_module;
};

static void add_candidates(struct question *question, const struct scanned_frame *frame,
			   struct store *store, struct candidates *candidates)
{
	const char *tag = frame->printed.module;
	u64_vec refs = store_name(store, frame->printed.symbol, question->arena).refs[NAMED_CODE];

	vec_each (ref, &refs) {
		const struct module *module = store_module(store, ref_object(*ref));
		const char *name = module->object.name;

		if ((tag && !text_is(tag, name)) ||
		    indexes_module(question->indexes, name, question->arena) != module)
			continue;
		if (is_vmlinux(module)) {
			candidates->named_in_vmlinux = true;
			add_in_vmlinux(question, frame, module, ref_number(*ref),
				       &candidates->in_vmlinux);
		} else if (tag || !frame->numbered) {
			/* Only a numbered frame is sure to name its module. */
			candidates->named_in_module = true;
			add_in_module(question, frame, module, ref_number(*ref),
				      &candidates->in_modules);
		}
	}
}

static bool choose(struct question *question, const struct scanned_frame *frame,
		   const code_address_vec *places, struct code_address *found)
{
	uint32_t confirmed = 0;

	*found = places->at[0];
	vec_each (place, places) {
		if (place->confirmed) {
			*found = *place;
			confirmed++;
		}
	}
	return places->count == 1 || confirmed == 1 ||
	       fail(question->error, ERROR_AMBIGUOUS,
		    "%s at %" PRIx64 " fits several places; in crash, print it with bt -s",
		    frame->printed.symbol, frame->address);
}

bool address_of_named_frame(struct question *question, const struct scanned_frame *given,
			    struct code_address *found)
{
	struct scanned_frame frame = *given;
	struct candidates candidates = { 0 };

	/* On arm64, crash lists the instruction before the address that is on the stack. */
	if (frame.numbered && is_arch(question, "arm64")) {
		frame.address += ARM64_INSTRUCTION;
		frame.printed.offset += ARM64_INSTRUCTION;
	}
	vec_each (store, &question->indexes->stores)
		add_candidates(question, &frame, *store, &candidates);
	if (candidates.in_vmlinux.count)
		return choose(question, given, &candidates.in_vmlinux, found);
	if (candidates.in_modules.count)
		return choose(question, given, &candidates.in_modules, found);
	if (candidates.named_in_vmlinux)
		return fail(
			question->error, ERROR_WRONG_KERNEL,
			"%s cannot be at %" PRIx64
			" in the indexed vmlinux, so it is another build's frame; use the index of that build",
			frame.printed.symbol, given->address);
	if (candidates.named_in_module && frame.lacks_offset)
		return fail(question->error, ERROR_NOT_FOUND,
			    "the address %" PRIx64
			    " does not tell the offset in %s; in crash, print it with bt -s",
			    given->address, frame.printed.symbol);
	return fail(question->error, ERROR_NOT_FOUND,
		    "the index has no %s that holds %" PRIx64 "; index that build and its modules",
		    frame.printed.symbol, given->address);
}

bool address_of_bare_frame(struct question *question, const struct kernel_name *kernel,
			   const struct scanned_frame *frame, struct code_address *found)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);

	if (!vmlinux)
		return fail(question->error, ERROR_NOT_FOUND, "the index has no vmlinux");

	uint64_t address = frame->address - kernel->offset - vmlinux->object.base;
	const struct section *section = object_section(&vmlinux->object, address);

	*found = (struct code_address){ .module = vmlinux, .address = address };
	return (section && section->flags & SECTION_CODE) ||
	       fail(question->error, ERROR_NOT_FOUND,
		    "%#" PRIx64
		    " is not in the code of vmlinux, and the log does not say where modules were",
		    frame->address);
}
