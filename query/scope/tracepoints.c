/*
 * A tracepoint's parameters are those of its iterator. The fields of its event are the members of
 * the record that the kernel itself fills in, so they have the values that any tracer would see.
 *
 * The events of system calls are no tracepoints of their own. Their arguments are the saved
 * registers that raw_syscalls has, with the names and types of the call's function.
 */
#include "query/scope/tracepoints.h"

#include "query/sites/tracepoints.h"
#include "query/syntax/tokens.h"
#include "schema/base/text.h"

#define ABSOLUTE "__data_loc_"
#define RELATIVE "__rel_loc_"

static const struct term *argument_term(struct arena *arena, uint64_t number)
{
	return term_new(arena, (struct term){ .kind = TERM_ARGUMENT, .number = number });
}

static struct found_variable found_at(struct arena *arena, const char *name, uint32_t flags,
				      struct typed typed, struct storage storage)
{
	struct variable variable = { .name = name, .flags = flags, .type = typed.type };

	return (struct found_variable){ arena_copy(arena, &variable, sizeof(variable)), true, typed,
					storage };
}

static struct storage storage_of_term(const struct term *term)
{
	return (struct storage){ .kind = STORAGE_TERM, .term = term };
}

/* An iterator's first parameter is the handler's own, and a call without any has one that is
 * unused. */
static variable_vec parameters_of(struct arena *arena, const struct site *site)
{
	const struct site *owner = site->system_call ? &site->system_call->body : site;
	variable_vec parameters = { 0 };
	bool passes_over = !site->system_call;

	vec_each (variable, &site_function(owner)->variables) {
		if (!(variable->flags & VARIABLE_PARAMETER))
			continue;
		if (!passes_over && !text_is(variable->name, "__unused"))
			vec_push(arena, &parameters, *variable);
		passes_over = false;
	}
	return parameters;
}

bool system_call_keeps_arguments(const struct site_system_call *call)
{
	return call->phase != SYSTEM_CALL_EXIT || !starts_with(call->name, "execve");
}

static bool is_exit(const struct site *site)
{
	return site->system_call && site->system_call->phase == SYSTEM_CALL_EXIT;
}

term_vec system_call_arguments(struct question *question, const struct site *site)
{
	static const char *const of_x86[SYSTEM_CALL_ARGUMENTS] = { "di",  "si", "dx",
								   "r10", "r8", "r9" };
	bool is_x86 = store_arch(site->module->store)->machine == EM_X86_64;
	struct arena *arena = question->arena;
	struct subobject member;
	term_vec terms = { 0 };
	struct typed saved;

	if (!type_named(question, &(struct type_name){ "struct", "pt_regs", 0 }, site->module,
			site_unit(site), &saved))
		return terms;
	for (uint32_t i = 0; i < SYSTEM_CALL_ARGUMENTS; i++) {
		const char *of_arm64 = i ? "regs" : "orig_x0";

		if (site->system_call->phase == SYSTEM_CALL_LATE)
			vec_push(arena, &terms,
				 term_new(arena,
					  (struct term){ .kind = TERM_CARRIED, .number = i }));
		else if (type_member(question, saved, is_x86 ? of_x86[i] : of_arm64, &member))
			vec_push(arena, &terms,
				 term_load(arena,
					   term_plus(arena, argument_term(arena, 1),
						     (int64_t)member.bit_offset / 8 +
							     (is_x86 ? 0 : 8 * i)),
					   8, false));
	}
	return terms;
}

static bool points_to_chars(struct question *question, struct typed typed)
{
	struct shape shape = type_shape(question, typed);

	return shape.kind == TYPE_POINTER && type_is_called(shape.target, "char");
}

/* A buffer has a length, or is for the kernel to fill. */
static bool is_buffer(const char *name)
{
	return strstr(name, "buf") || text_is(name, "optval") || text_is(name, "list") ||
	       text_is(name, "u_msg_ptr") || text_is(name, "_payload");
}

term_vec system_call_texts(struct question *question, const struct site *site)
{
	variable_vec parameters = parameters_of(question->arena, site);
	term_vec all = system_call_arguments(question, site), texts = { 0 };

	for (uint32_t i = 0; i < parameters.count && i < all.count; i++)
		if (points_to_chars(question,
				    site_typed(&site->system_call->body, parameters.at[i].type)) &&
		    !is_buffer(parameters.at[i].name))
			vec_push(question->arena, &texts, all.at[i]);
	return texts;
}

string_vec tracepoint_parameters(struct question *question, const struct site *site)
{
	variable_vec parameters = parameters_of(question->arena, site);
	string_vec names = { 0 };

	if (is_exit(site))
		vec_push(question->arena, &names, "ret");
	vec_each (parameter, &parameters)
		vec_push(question->arena, &names, parameter->name);
	return names;
}

bool tracepoint_parameter_find(struct question *question, const struct site *site, const char *name,
			       struct found_variable *found)
{
	struct arena *arena = question->arena;
	variable_vec parameters = parameters_of(arena, site);
	uint32_t i = 0;

	if (is_exit(site) && text_is(name, "ret")) {
		*found = found_at(arena, name, VARIABLE_PARAMETER, type_integer(8, true, 8),
				  storage_of_term(argument_term(arena, 2)));
		return true;
	}
	while (i < parameters.count && !text_is(parameters.at[i].name, name))
		i++;
	if (i == parameters.count)
		return false;
	if (!site->system_call) {
		*found = found_at(arena, name, VARIABLE_PARAMETER,
				  site_typed(site, parameters.at[i].type),
				  storage_of_term(argument_term(arena, i + 1)));
		return true;
	}

	term_vec terms = system_call_arguments(question, site);

	*found = found_at(arena, name, VARIABLE_PARAMETER,
			  site_typed(&site->system_call->body, parameters.at[i].type),
			  i < terms.count && system_call_keeps_arguments(site->system_call)
				  ? storage_of_term(terms.at[i])
				  : no_storage("is gone when this call returns; trace its entry"));
	return true;
}

static bool record_type(struct question *question, const struct site *site, struct typed *record)
{
	const struct stored_event *event = tracepoint_event(site);
	struct error kept = *question->error;
	bool found = event &&
		     type_named(question,
				&(struct type_name){ "struct",
						     arena_join(question->arena, "trace_event_raw_",
								event->class),
						     0 },
				site->module, site_unit(site), record);

	*question->error = kept;
	return found;
}

string_vec tracepoint_fields(struct question *question, const struct site *site)
{
	string_vec names = { 0 };
	struct typed record;

	if (site->system_call) {
		names = tracepoint_parameters(question, site);
		if (is_exit(site))
			names.count = 1;
		return names;
	}
	if (!record_type(question, site, &record))
		return names;

	struct shape shape = type_shape(question, record);

	for (uint32_t i = 0; shape.kind == TYPE_STRUCT && i < shape.type->members.count; i++) {
		const char *name = shape.type->members.at[i].name;

		if (starts_with(name, ABSOLUTE))
			name += strlen(ABSOLUTE);
		else if (starts_with(name, RELATIVE))
			name += strlen(RELATIVE);
		if (i && *name && !text_is(name, "__data"))
			vec_push(question->arena, &names, name);
	}
	return names;
}

/* NULL unless the field's elements follow the record. */
static const struct dynamic_field *dynamic_field(const struct site *site, const char *name)
{
	const struct stored_event *event = tracepoint_event(site);

	for (uint32_t i = 0; event && i < event->dynamic.count; i++)
		if (text_is(event->dynamic.at[i].name, name))
			return &event->dynamic.at[i];
	return NULL;
}

/* Gives the member that has their place in its low half, and their size in its high one. */
static const char *locator_of(struct question *question, struct typed record, const char *name)
{
	const char *absolute = arena_join(question->arena, ABSOLUTE, name);

	return type_has_member(question, record, absolute)
		       ? absolute
		       : arena_join(question->arena, RELATIVE, name);
}

static struct typed pointer_to_elements(struct question *question, const struct site *site,
					const struct dynamic_field *field)
{
	struct type_name name;
	struct typed element;

	if (!type_name_parse(field->element, question->arena, &name, question->error) ||
	    !type_named(question, &name, site->module, site_unit(site), &element))
		element = (struct typed){ .store = site->module->store };
	element.stars++;
	return element;
}

bool tracepoint_field_find(struct question *question, const struct site *site, const char *name,
			   struct found_variable *found)
{
	const struct dynamic_field *dynamic = dynamic_field(site, name);
	struct arena *arena = question->arena;
	struct error kept = *question->error;
	struct subobject member;
	struct typed record;

	if (site->system_call)
		return tracepoint_parameter_find(question, site, name, found);
	if (!record_type(question, site, &record) || text_is(name, "ent") ||
	    text_is(name, "__data"))
		return false;

	const char *member_name = dynamic ? locator_of(question, record, name) : name;
	bool is_there = type_member(question, record, member_name, &member) && !member.bit_size;

	if (is_there) {
		const struct term *start = term_new(arena, (struct term){ .kind = TERM_EVENT });
		const struct term *address =
			term_plus(arena, start, (int64_t)member.bit_offset / 8);

		*found = found_at(arena, name, 0, member.typed,
				  (struct storage){ .kind = STORAGE_MEMORY, .term = address });
		if (dynamic) {
			struct term sum = { .kind = TERM_OPERATION,
					    .number = OP_PLUS,
					    .size = 8,
					    .left = starts_with(member_name, RELATIVE)
							    ? term_plus(arena, address, 4)
							    : start,
					    .right = term_load(arena, address, 2, false) };

			*found = found_at(arena, name, 0,
					  pointer_to_elements(question, site, dynamic),
					  storage_of_term(term_new(arena, sum)));
		}
	}
	*question->error = kept;
	return is_there;
}

const char *tracepoint_field_format(struct question *question, const struct site *site,
				    const char *name)
{
	const struct dynamic_field *dynamic = dynamic_field(site, name);
	struct found_variable found;
	struct typed record;

	if (is_exit(site) && text_is(name, "ret"))
		return ":errno";
	if (site->system_call)
		return is_buffer(name) && tracepoint_parameter_find(question, site, name, &found) &&
				       points_to_chars(question, found.typed)
			       ? ":x"
			       : "";
	if (!dynamic || text_is(dynamic->element, "char") || !record_type(question, site, &record))
		return "";
	return arena_printf(question->arena, ":bytes(args.%s >> 16)",
			    locator_of(question, record, name));
}

bool tracepoint_hides_field(struct question *question, const struct site *site, const char *name)
{
	struct found_variable found;

	return site->tracepoint && !site->system_call &&
	       tracepoint_parameter_find(question, site, name, &found) &&
	       tracepoint_field_find(question, site, name, &found);
}

bool tracepoint_has_plain_field(struct question *question, const struct site *site,
				const char *name)
{
	return site->tracepoint &&
	       tracepoint_field_find(question, site, name, &(struct found_variable){ 0 }) &&
	       !tracepoint_hides_field(question, site, name);
}
