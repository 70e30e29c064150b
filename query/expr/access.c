#include "query/expr/access.h"

#include <inttypes.h>

#include "query/scope/macros.h"

static bool points(const struct operation *operation, const struct value *value)
{
	enum type_kind kind = type_shape(operation->question, value->typed).kind;

	return kind == TYPE_POINTER || kind == TYPE_ARRAY;
}

/* With a constant index, an array need not be in memory, and its bounds are checked. */
static bool take_element(const struct operation *operation, int64_t index, struct value *value)
{
	struct question *question = operation->question;
	struct shape shape = type_shape(question, value->typed);
	uint64_t size = index ? type_shape(question, shape.target).size : 0;

	if (index && !size)
		return operation_mismatch(operation, value,
					  "has elements of unknown size; cast it");
	if (size && (index < 0 ? -(uint64_t)index : (uint64_t)index) > INT32_MAX / size)
		return fail(question->error, ERROR_LIMIT, "%s: the kernel's offsets have 32 bits",
			    operation->text);
	if (shape.kind == TYPE_ARRAY && shape.type->size && (uint64_t)index >= shape.type->size)
		return fail(question->error, ERROR_NOT_FOUND,
			    "%s: index %" PRId64 " is outside an array of %" PRIu64,
			    operation->text, index, shape.type->size);
	if (shape.kind == TYPE_POINTER && !value_deref(question, operation->site, value))
		return false;
	value->typed = shape.target;
	value->bit_offset += (uint64_t)index * size * 8;
	return true;
}

static bool take_own_member(const struct operation *operation, const char *name,
			    struct value *value)
{
	struct subobject member;

	if (!type_member(operation->question, value->typed, name, &member))
		return false;
	*value = value_subobject(*value, member);
	return true;
}

/* Follows a macro's text, such as in6_u.u6_addr32[0]. */
static bool take_path(const struct operation *operation, const char *path, struct value *value)
{
	struct question *question = operation->question;

	for (char *rest = arena_strdup(question->arena, path), *step;
	     (step = strsep(&rest, "."));) {
		if (!take_own_member(operation, strsep(&step, "["), value))
			return false;
		while (step)
			if (!points(operation, value) ||
			    !take_element(operation, strtoll(strsep(&step, "["), NULL, 0), value))
				return false;
	}
	return true;
}

static bool take_member(const struct operation *operation, const char *name, struct value *value)
{
	struct question *question = operation->question;

	if (take_own_member(operation, name, value))
		return true;
	if (question->error->code != ERROR_NOT_FOUND)
		return false;

	const struct macro *macro = macro_find(question, name);
	struct error no_member = *question->error;

	if (macro && macro->kind == MACRO_MEMBER && take_path(operation, macro->text, value))
		return true;
	return fail(question->error, ERROR_NOT_FOUND, "%s%s", no_member.message,
		    macro_member_advice(question, name));
}

bool access_member(const struct operation *operation, const char *name, struct value *value)
{
	if (!value_has_type(value) || points(operation, value))
		return operation_mismatch(operation, value, "is a pointer or array; use -> or [N]");
	return take_member(operation, name, value);
}

bool access_arrow(const struct operation *operation, const char *name, struct value *value)
{
	if (!points(operation, value))
		return operation_mismatch(operation, value, "is no pointer; use . for its members");
	return take_element(operation, 0, value) && take_member(operation, name, value);
}

bool access_element(const struct operation *operation, const struct value *index,
		    struct value *value)
{
	struct scalar scalar;
	uint64_t number = 0;

	if (!points(operation, value))
		return operation_mismatch(operation, value, "is no pointer or array");
	if (index && !scalar_of_value(operation, index, &scalar))
		return false;
	if (index && scalar.is_pointer)
		return operation_mismatch(operation, index, "is no index");
	if (!index || integer_is_constant(scalar.integer, &number))
		return take_element(operation, (int64_t)number, value);
	return operate_binary(operation, OPERATOR_ADD, value, index) &&
	       take_element(operation, 0, value);
}

bool access_address(const struct operation *operation, struct value *value)
{
	struct typed pointer = value->typed;

	if (!value_has_type(value) || value->bit_size)
		return operation_mismatch(operation, value,
					  "is a bitfield here, which has no address");

	const struct term *address =
		value_address(operation->question, value, 0, "has no address here");

	pointer.stars++;
	*value = value_of_term(address, pointer, operation->question->indexes->word,
			       operation->name);
	return address;
}

/* A copy of what is at a per-CPU address. Its `module` is NULL if the kernel has no such table. */
static const struct term *per_cpu_term(struct question *question, const struct term *address,
				       const struct term *cpu)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);
	u64_vec table = vmlinux ? store_name(vmlinux->store, "__per_cpu_offset", question->arena)
					  .refs[NAMED_DATA]
				: (u64_vec){ 0 };
	struct term copy = { .kind = TERM_PER_CPU, .left = address, .right = cpu };

	/* An address that came from a variable is this CPU's copy already. */
	if (address->kind == TERM_PER_CPU && !address->right) {
		copy.left = address->left;
		copy.offset = address->offset;
	}
	if (table.count == 1) {
		copy.module = vmlinux;
		copy.number = ref_number(table.at[0]);
	}
	return term_new(question->arena, copy);
}

void access_this_cpu(struct question *question, struct value *value)
{
	const struct term *address = value->storage.term;

	if (value->storage.kind != STORAGE_MEMORY || address->kind != TERM_ADDRESS)
		return;

	const struct section *section = object_section(&address->module->object, address->number);

	if (section && section->flags & SECTION_PER_CPU)
		value->storage.term = per_cpu_term(question, address, NULL);
}

bool access_per_cpu_pointer(const struct operation *operation, const struct value *cpu,
			    struct value *value)
{
	struct question *question = operation->question;
	struct scalar pointer, number = { 0 };

	if (!scalar_of_value(operation, value, &pointer) ||
	    (cpu && !scalar_of_value(operation, cpu, &number)))
		return false;
	if (value_has_type(value) && !pointer.is_pointer)
		return operation_mismatch(operation, value,
					  "is no pointer; for a per-CPU variable, use per_cpu()");
	if (pointer.integer.term->kind == TERM_ADDRESS ||
	    (pointer.integer.term->kind == TERM_PER_CPU && pointer.integer.term->right))
		return fail(question->error, ERROR_NOT_FOUND, "%s: %s is no per-CPU data",
			    operation->text, value->name);
	*value = value_of_term(
		per_cpu_term(question, pointer.integer.term,
			     cpu ? integer_convert(question->arena, number.integer, 8, false).term
				 : NULL),
		pointer.pointer, question->indexes->word, value->name);
	return true;
}

bool access_per_cpu(const struct operation *operation, const struct value *cpu, struct value *value)
{
	const struct term *term = value->storage.term;

	/* The kernel's own this_cpu_read() takes @SYMBOL, or a fetch that gives the pointer. */
	if (!value_has_type(value) && !term_is_text(term)) {
		struct question *question = operation->question;
		bool symbol = term->kind == TERM_LOAD && term->left->kind == TERM_SYMBOL;

		value->storage.term = term_load(
			question->arena, per_cpu_term(question, symbol ? term->left : term, NULL),
			question->indexes->word, false);
		return !cpu || operation_mismatch(operation, value, "");
	}

	struct value object = *value;

	value->bit_size = 0;
	if (!access_address(operation, value) || !access_per_cpu_pointer(operation, cpu, value) ||
	    !take_element(operation, 0, value))
		return false;
	value->bit_size = object.bit_size;
	value->bit_offset = object.bit_offset % 8;
	return true;
}
