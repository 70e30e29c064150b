#include "query/kprobe/sources.h"

#include "query/kprobe/anchors.h"

static const struct fetch_source *memory_at(const struct sourcing *sourcing,
					    const struct term *address, bool user, unsigned depth);

bool sourcing_refuse(const struct sourcing *sourcing, const char *why)
{
	return fail(sourcing->question->error, ERROR_UNAVAILABLE, "%s %s", sourcing->variable, why);
}

static const struct fetch_source *refuse(const struct sourcing *sourcing, const char *why)
{
	sourcing_refuse(sourcing, why);
	return NULL;
}

bool sourcing_has_entry(const struct sourcing *sourcing, const struct term *term)
{
	return sourcing->site->on_return || !term_has(term, TERM_ENTRY) ||
	       sourcing_refuse(sourcing, ONLY_AT_ENTRY);
}

static const struct fetch_source *named(const struct sourcing *sourcing, enum source_kind kind,
					const char *name)
{
	return source_new(sourcing->question->arena,
			  (struct fetch_source){ .kind = kind, .name = name });
}

static const struct fetch_source *register_source(const struct sourcing *sourcing,
						  const struct term *term)
{
	const char *name = term->name
				   ? term->name
				   : arch_register(sourcing->question->indexes->arch, term->number);

	return name ? named(sourcing, SOURCE_REGISTER, name)
		    : refuse(sourcing, "is in a register that a kprobe cannot read");
}

/* A return probe has the registers of the return, but the kernel may keep the arguments for it. */
static const struct fetch_source *entry_source(const struct sourcing *sourcing,
					       const struct term *then)
{
	const struct indexes *indexes = sourcing->question->indexes;

	if (then->kind != TERM_REGISTER &&
	    (!indexes->arch || !term_uses_stack(then, indexes->arch)))
		return refuse(
			sourcing,
			"is read at the function's entry, which a return probe cannot do by itself");
	if (then->kind == TERM_REGISTER && !register_source(sourcing, then))
		return NULL;
	if (!(indexes->capabilities & CAN_ARG_N_ON_RETURN))
		return refuse(
			sourcing,
			"is gone when the function has returned, and this kernel keeps no arguments for a return probe");
	for (unsigned i = 0; then->kind == TERM_REGISTER && i < indexes->arch->argument_count; i++)
		if (indexes->arch->arguments[i] == then->number)
			return named(sourcing, SOURCE_SPECIAL,
				     arena_printf(sourcing->question->arena, "arg%u", i + 1));
	return refuse(sourcing, NOT_IN_REGISTER);
}

static const struct fetch_source *argument_source(const struct sourcing *sourcing,
						  const struct term *term)
{
	struct question *question = sourcing->question;

	if (!(question->indexes->capabilities & CAN_ARG_N))
		error_set(question->error, ERROR_UNAVAILABLE,
			  "this kernel has no %s; name the parameter", term->spelling);
	else if (sourcing->site->on_return &&
		 !(question->indexes->capabilities & CAN_ARG_N_ON_RETURN))
		error_set(question->error, ERROR_UNAVAILABLE,
			  "this kernel has no %s in a return probe; add a probe on the entry too",
			  term->spelling);
	else
		return named(sourcing, SOURCE_SPECIAL, term->name);
	return NULL;
}

/* What the user wrote in the kernel's syntax goes through as it is. */
static const struct fetch_source *typed_load(const struct sourcing *sourcing,
					     const struct term *load)
{
	const struct term *address = load->left;
	const struct fetch_source *source =
		address->kind == TERM_CONSTANT
			? &(struct fetch_source){ .kind = SOURCE_SYMBOL, .number = address->offset }
			: memory_at(sourcing, address, load->user, 0);

	if (!source)
		return NULL;

	struct fetch_source spelled = *source;

	spelled.spelling = load->spelling;
	return source_new(sourcing->question->arena, spelled);
}

static const struct fetch_source *data_at(const struct sourcing *sourcing,
					  const struct term *address)
{
	struct symbolic anchor =
		anchor_of_data(sourcing->question, address->module, address->number);
	int64_t offset = (int64_t)((uint64_t)address->offset + anchor.offset);

	if (!anchor.symbol)
		return refuse(sourcing, "is in a section where the kernel knows no unique symbol");
	if (offset < INT32_MIN || offset > INT32_MAX)
		return refuse(sourcing, "is too far from any symbol");
	return source_new(sourcing->question->arena, (struct fetch_source){ .kind = SOURCE_SYMBOL,
									    .name = anchor.symbol,
									    .number = offset });
}

static const struct fetch_source *base_of(const struct sourcing *sourcing, const struct term *term,
					  unsigned depth);

/* The kernel takes a symbol there for its address, so a pointer must not come from one. */
static const struct fetch_source *this_cpu_source(const struct sourcing *sourcing,
						  const struct term *term, unsigned depth)
{
	const struct term *address = term->left;
	bool variable = address->kind == TERM_ADDRESS || address->kind == TERM_SYMBOL;

	if (!(sourcing->question->indexes->capabilities & CAN_THIS_CPU) || term->right ||
	    (!variable && address->offset))
		return refuse(sourcing, PER_CPU_DATA);

	const struct fetch_source *from;

	if (address->kind == TERM_ADDRESS)
		from = data_at(sourcing, address);
	else if (variable)
		from = memory_at(sourcing, address, false, depth);
	else
		from = base_of(sourcing, address, depth + 1);

	if (from && (from->kind == SOURCE_SYMBOL) != variable)
		return refuse(sourcing, PER_CPU_DATA);
	return from ? source_new(sourcing->question->arena,
				 (struct fetch_source){ .kind = SOURCE_THIS_CPU, .from = from })
		    : NULL;
}

static const struct fetch_source *base_of(const struct sourcing *sourcing, const struct term *term,
					  unsigned depth)
{
	switch (term->kind) {
	case TERM_REGISTER:
		return register_source(sourcing, term);
	case TERM_ENTRY:
		return entry_source(sourcing, term->left);
	case TERM_CONTEXT:
		if (term->number == CONTEXT_TIME)
			return refuse(sourcing, "needs the time, which no fetch argument gives");
		if (term->number == CONTEXT_TASK &&
		    sourcing->question->indexes->capabilities & CAN_CURRENT)
			return named(sourcing, SOURCE_SPECIAL, "current");
		return refuse(
			sourcing,
			"is of the running task, which no fetch argument of this kernel gives");
	case TERM_PER_CPU:
		return this_cpu_source(sourcing, term, depth);
	case TERM_RESULT:
		if (!sourcing->site->on_return)
			return named(
				sourcing, SOURCE_REGISTER,
				arch_register(sourcing->question->indexes->arch, RESULT_REGISTER));
		return named(sourcing, SOURCE_SPECIAL, "retval");
	case TERM_ARGUMENT:
		return argument_source(sourcing, term);
	case TERM_STACK:
	case TERM_STACK_WORD:
	case TERM_COMM:
		return named(sourcing, SOURCE_SPECIAL, term->name);
	case TERM_TEXT:
		return named(sourcing, SOURCE_TEXT, term->name);
	case TERM_IMMEDIATE:
		return source_new(sourcing->question->arena,
				  (struct fetch_source){ .kind = SOURCE_NUMBER,
							 .number = (int64_t)term->number,
							 .spelling = term->spelling });
	case TERM_ADDRESS:
		return refuse(
			sourcing,
			"is a symbol's address here, which KASLR moves and no fetch argument gives; what it points to can be fetched");
	default:
		if (term->kind != TERM_LOAD || term->size != sourcing->question->indexes->word)
			return refuse(
				sourcing,
				"is computed here, and a fetch argument cannot do arithmetic");
		return term->spelling ? typed_load(sourcing, term)
				      : memory_at(sourcing, term->left, term->user, depth);
	}
}

static const struct fetch_source *memory_at(const struct sourcing *sourcing,
					    const struct term *address, bool user, unsigned depth)
{
	struct arena *arena = sourcing->question->arena;
	struct fetch_source memory = { .kind = SOURCE_MEMORY,
				       .user = user,
				       .number = address->offset };

	if (depth == MAX_FETCH_STEPS)
		return refuse(sourcing, "takes more dereferences than the kernel allows");
	if (address->kind == TERM_ADDRESS) {
		const char *why = address_why_unreadable(address->module, address->number);

		return why ? refuse(sourcing, why) : data_at(sourcing, address);
	}
	if (address->kind == TERM_SYMBOL)
		return source_new(arena, (struct fetch_source){ .kind = SOURCE_SYMBOL,
								.name = address->name,
								.number = address->offset });
	if (address->kind == TERM_CONSTANT) {
		uint64_t number =
			low_bits((uint64_t)address->offset, 8 * sourcing->question->indexes->word);

		if (number < SMALLEST_PAGE)
			return refuse(sourcing, "is a null pointer here");
		memory.number = 0;
		memory.from = fetch_of_number(arena, number, (struct format){ .kind = FORMAT_HEX })
				      .source;
	} else if (address->offset < -INT32_MAX || address->offset > INT32_MAX) {
		refuse(sourcing, "is at an offset too large for the kernel");
	} else {
		memory.from = base_of(sourcing, address, depth + 1);
	}
	return memory.from ? source_new(arena, memory) : NULL;
}

const struct fetch_source *source_of_term(const struct sourcing *sourcing, const struct term *term)
{
	return sourcing_has_entry(sourcing, term) ? base_of(sourcing, term, 0) : NULL;
}

const struct fetch_source *source_of_memory(const struct sourcing *sourcing,
					    const struct term *address, bool user)
{
	return sourcing_has_entry(sourcing, address) ? memory_at(sourcing, address, user, 0) : NULL;
}
