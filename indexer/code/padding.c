#include "indexer/code/padding.h"

#include <elf.h>

#include "indexer/code/instructions.h"
#include "schema/expression.h"

static uint64_t past_fillers(const struct image *image, uint64_t address)
{
	const struct instruction_set *set = instruction_set_of(image->arch);
	struct instruction instruction;

	while (set &&
	       (instruction = set->decode(image_bytes(image, address), image->arch)).length &&
	       instruction.flow == FLOW_FILLER)
		address += instruction.length;
	return address;
}

/* On x86-64 the site is a call, and no call returns its result in an argument register. */
static uint64_t past_ftrace_site(const struct image *image, uint64_t entry)
{
	uint64_t address = past_fillers(image, entry);
	struct bytes code = image_bytes(image, address);

	return image->arch->machine == EM_X86_64 && code.size && code.at[0] == 0xe8 ? address + 5
										    : address;
}

static bool is_argument_register(const struct arch *arch, struct bytes expression)
{
	return expression.size == 1 &&
	       memchr(arch->arguments, expression.at[0] - OP_REG0, arch->argument_count);
}

static void extend_parameters(const struct image *image, const struct function *function,
			      struct body *body)
{
	struct view_address entry = body_entry(body);
	uint64_t start = past_ftrace_site(image, entry.address);

	for (uint32_t i = 0; start > entry.address && i < body->scopes.at->bindings; i++) {
		struct binding *binding = &body->bindings.at[i];
		struct location *first = binding->locations.at;

		if (function->variables.at[binding->variable].flags & VARIABLE_PARAMETER &&
		    !binding->everywhere && binding->locations.count &&
		    first->start.address == start &&
		    is_argument_register(image->arch, first->expression))
			first->start = entry;
	}
}

/* Only the patchable no-ops can lie between a function's symbol and where its DWARF starts. */
static void start_at_symbol(const struct image *image, struct body *body)
{
	enum { LONGEST = 16 };
	struct scope *root = body->scopes.at;
	struct view_address stated = root->entries.at[0],
			    entry = { image_aliases(image, stated.address)->address, 0 };

	if (stated.address - entry.address > LONGEST || root->ranges.at->start != stated.address ||
	    scope_holds(root, entry.address))
		return;
	root->entries.at[0] = entry;
	root->ranges.at->start = entry.address;
	for (uint32_t i = 0; i < root->bindings; i++)
		vec_each (location, &body->bindings.at[i].locations)
			if (view_order(location->start, stated) == 0 &&
			    view_order(location->end, stated) > 0)
				location->start = entry;
}

void padding_skip(const struct image *image, const struct batch *batch, struct body *body)
{
	vec_each (scope, &body->scopes) {
		const struct function_record *record =
			scope->function ? batch->functions.at[scope->function - 1] : NULL;

		if (record && scope->kind == SCOPE_FUNCTION && record->column)
			start_at_symbol(image, body);

		/* Only GCC gives a function's column. */
		if (!record || record->column)
			continue;
		if (scope->kind == SCOPE_FUNCTION)
			extend_parameters(image, &record->function, body);

		uint64_t past = scope->kind == SCOPE_INLINE
					? past_fillers(image, scope->entries.at->address)
					: NO_ADDRESS;
		uint32_t row = vec_rank(&body->rows, address,
					scope->entries.count ? scope->entries.at->address : 0);

		/* A no-op with a row of its own is the source's, such as a jump label. */
		if (scope_holds(scope, past) && row < body->rows.count &&
		    body->rows.at[row].address == past)
			scope->entries.at->address = past;
	}
}
