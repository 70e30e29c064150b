#include "indexer/code/calls.h"

#include <elf.h>

#include "indexer/code/instructions.h"
#include "schema/base/text.h"
#include "schema/call.h"

enum { X86_RET = 0xc3 };

struct finder {
	const struct image *image;
	const struct instruction_set *set;
	struct batch *batch;
	const struct aliases *caller;
	bool lists_returns;
};

/* What a call of a symbol is in the source. */
enum role { ROLE_CALL, ROLE_INDIRECT, ROLE_RETURN, ROLE_NONE };

static enum role role_of(const char *symbol)
{
	static const struct {
		const char *prefix;
		enum role role;
	} helpers[] = {
		{ "__fentry__", ROLE_NONE },
		{ "_mcount", ROLE_NONE },
		{ "__x86_return_thunk", ROLE_RETURN },
		{ "__x86_indirect_", ROLE_INDIRECT }, /* retpolines */
	};

	for (size_t i = 0; *symbol == '_' && i < COUNT_OF(helpers); i++)
		if (starts_with(symbol, helpers[i].prefix))
			return helpers[i].role;
	return ROLE_CALL;
}

/* Whether `part` is a cold part of `function`. */
static bool is_cold_part(const struct aliases *part, const struct aliases *function)
{
	const char *name = part->symbols.at->name, *suffix = strstr(name, ".cold");

	vec_each (symbol, &function->symbols)
		if (suffix && !strncmp(symbol->name, name, (size_t)(suffix - name)) &&
		    !symbol->name[suffix - name])
			return true;
	return false;
}

/* A jump is a tail call only if it enters another function. */
static enum role role_of_address(const struct finder *finder, uint64_t target, bool jump)
{
	const struct aliases *callee = image_aliases(finder->image, target);
	const struct symbol *best = callee ? callee->symbols.at : NULL;

	if (!best || callee->address != target || !(best->flags & SYMBOL_CODE))
		return ROLE_NONE;
	if (jump && (!(best->flags & (SYMBOL_TYPED | SYMBOL_GLOBAL)) ||
		     strstr(best->name, ".cold") || is_cold_part(finder->caller, callee)))
		return ROLE_NONE;
	vec_each (symbol, &callee->symbols) {
		enum role role = role_of(symbol->name);

		if (role != ROLE_CALL)
			return role;
	}
	return ROLE_CALL;
}

static void add_call(const struct finder *finder, struct call_record call)
{
	vec_push(&finder->batch->arena, &finder->batch->calls, call);
}

static void add_return(const struct finder *finder, uint64_t address)
{
	if (finder->lists_returns)
		add_call(finder, (struct call_record){ .address = address & MAX_ADDRESS,
						       .tail = true,
						       .kind = CALL_ADDRESS,
						       .target = CALLEE_RETURN });
}

static void add_direct(const struct finder *finder, struct range caller, uint64_t address,
		       struct instruction instruction)
{
	const char *import;
	uint64_t target =
		instruction_target(finder->set, finder->image, address, instruction, &import);
	struct call_record call = { .address = address & MAX_ADDRESS, .tail = !instruction.calls };

	if (import)
		call.import = import;
	else if (target > MAX_ADDRESS ||
		 (call.tail && target >= caller.start && target < caller.end))
		return;
	else
		call.target = target;

	enum role role = import ? role_of(import) : role_of_address(finder, target, call.tail);

	/* A return that has a condition may not be taken, so it counts as a jump to anywhere. */
	if (role == ROLE_RETURN && instruction.flow == FLOW_BRANCH && finder->lists_returns)
		role = ROLE_INDIRECT;
	call.kind = import ? CALL_IMPORT : CALL_ADDRESS;
	if (role == ROLE_INDIRECT)
		call.kind = CALL_INDIRECT;
	if (role == ROLE_RETURN)
		add_return(finder, address);
	else if (role != ROLE_NONE)
		add_call(finder, call);
}

/* Bytes that are not understood are data, so nothing after them can be trusted. */
static void find_in(const struct finder *finder, struct range caller)
{
	struct bytes code = image_bytes(finder->image, caller.start), before = { 0 };

	code.size = MIN(code.size, caller.end - caller.start);
	for (uint64_t address = caller.start; code.size;) {
		struct instruction instruction = finder->set->decode(code, finder->image->arch);
		struct bytes own = { code.at, instruction.length };

		if (!own.size)
			return;
		if (instruction.calls == CALLS_TARGET || instruction.flow == FLOW_JUMP ||
		    instruction.flow == FLOW_BRANCH)
			add_direct(finder, caller, address, instruction);
		else if (instruction.calls || (instruction.flow == FLOW_INDIRECT &&
					       !finder->set->is_switch(before, own)))
			add_call(finder, (struct call_record){ .address = address & MAX_ADDRESS,
							       .tail = !instruction.calls,
							       .kind = CALL_INDIRECT });
		else if (instruction.flow == FLOW_STOP && own.at[own.size - 1] == X86_RET)
			add_return(finder, address);
		before = own;
		code = (struct bytes){ code.at + own.size, code.size - own.size };
		address += own.size;
	}
}

/* A copy that is only for debugging has the sections of code, but not their bytes. */
static bool has_its_code(const struct image *image)
{
	vec_each (section, &image->record.object.sections)
		if (section->flags & SECTION_CODE && !image_bytes(image, section->address).size)
			return false;
	return true;
}

/* No kprobe catches the return of such a function, but a breakpoint on each instruction does. */
static bool needs_returns(const struct image *image, uint64_t address)
{
	const nokprobe_vec *ranges = &image->record.nokprobe;
	uint32_t rank = vec_rank(ranges, start, address + 1);

	return image->arch->machine == EM_X86_64 && rank && address < ranges->at[rank - 1].end &&
	       ranges->at[rank - 1].reason == NOKPROBE_NOTRACE;
}

void calls_find(const struct image *image, uint32_t part, uint32_t parts, struct batch *batch)
{
	const aliases_vec *groups = &image->record.alias_groups;
	struct finder finder = { image, instruction_set_of(image->arch), batch, NULL, false };
	uint64_t first = (uint64_t)groups->count * part / parts,
		 end = (uint64_t)groups->count * (part + 1) / parts;

	batch->has_calls = finder.set && finder.set->is_switch && has_its_code(image);
	for (uint64_t i = first; batch->has_calls && i < end; i++) {
		const struct aliases *caller = finder.caller = &groups->at[i];
		const struct symbol *best = caller->symbols.at;

		if (!(best->flags & SYMBOL_CODE) || symbol_is_padding(best->name))
			continue;

		uint64_t size = image_aliases_end(image, caller) - caller->address;

		if (best->size)
			size = MIN(size, best->size);
		finder.lists_returns = needs_returns(image, caller->address);
		find_in(&finder, (struct range){ caller->address, caller->address + size });
	}
}
