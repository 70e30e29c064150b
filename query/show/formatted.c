#include "query/show/formatted.h"

#include <inttypes.h>

#include "query/expr/access.h"
#include "query/show/trace_formats.h"

#define NOT_IN_MEMORY "is not in memory here; name a member or element"

static bool formatted_mismatch(struct question *question, const struct formatted *formatted,
			       const char *complaint)
{
	return fail(question->error, ERROR_NOT_FOUND, "%s: %s %s", formatted->text,
		    formatted->c_type, complaint);
}

/* A string or row is read from where the value is, or from where it points. */
static bool find_start(struct question *question, const struct site *site,
		       const struct shape *shape, struct formatted *formatted)
{
	struct value start = formatted->value;

	if (shape->kind == TYPE_POINTER && !value_deref(question, site, &start))
		return false;
	formatted->value.name = start.name;
	formatted->address = value_address(
		question, &start, shape->kind == TYPE_POINTER ? 0 : shape->size, NOT_IN_MEMORY);
	return formatted->address;
}

static bool apply_string(struct question *question, const struct site *site,
			 const struct shape *shape, struct formatted *formatted)
{
	bool points = shape->kind == TYPE_POINTER || shape->kind == TYPE_ARRAY;
	struct shape element = points ? type_shape(question, shape->target) : *shape;

	if (formatted->user)
		formatted->format.kind = FORMAT_USTRING;
	formatted->user = false;
	if (formatted->format.count && (!points || element.kind != TYPE_POINTER))
		return formatted_mismatch(question, formatted, "is no array of pointers to text");
	if (!formatted->format.count &&
	    (!points ||
	     (element.kind != TYPE_VOID && (element.kind != TYPE_BASE || element.size != 1))))
		return formatted_mismatch(
			question, formatted,
			"is no char pointer or array; cast it with (char *) if it is text");
	return find_start(question, site, shape, formatted);
}

static bool apply_row(struct question *question, const struct site *site, const struct shape *shape,
		      struct formatted *formatted)
{
	uint64_t size = (uint64_t)formatted->format.bits / 8 * formatted->format.count;

	if (shape->kind != TYPE_POINTER && !shape_is_aggregate(shape))
		return formatted_mismatch(question, formatted, "is no array or pointer");
	if (shape->kind != TYPE_POINTER && shape->size && size > shape->size)
		return formatted_mismatch(
			question, formatted,
			arena_printf(question->arena, "has only %" PRIu64 " bytes", shape->size));
	return find_start(question, site, shape, formatted);
}

/* The bytes of each number that a format shows. `own` is the size that the C type gives it. */
static uint64_t format_size(const struct question *question, struct format format, uint64_t own)
{
	if (format.bits)
		return format.bits / 8;
	if (format_is_plain(format))
		return own;
	return format.kind == FORMAT_CHAR ? 1 : question->indexes->word;
}

static bool apply_to_typed(struct question *question, const struct site *site,
			   struct formatted *formatted)
{
	struct format *format = &formatted->format;
	struct shape shape = type_shape(question, formatted->value.typed);

	if (format_is_string(*format))
		return apply_string(question, site, &shape, formatted);

	bool of_elements =
		format->count && (shape.kind == TYPE_POINTER || shape.kind == TYPE_ARRAY);
	uint64_t size =
		format_size(question, *format,
			    of_elements ? type_shape(question, shape.target).size : shape.size);

	if (!is_width(size))
		return formatted_mismatch(question, formatted,
					  "is no number; give a size, as in x64, or name a member");
	format->bits = (uint8_t)(8 * size);
	if (format->count)
		return apply_row(question, site, &shape, formatted);
	if (format_is_plain(*format) ||
	    (shape.size >= size && is_width(shape.size) && !formatted->value.bit_size))
		return true;
	return formatted_mismatch(question, formatted,
				  arena_printf(question->arena, "does not have the %u bits of %s",
					       format->bits,
					       format_text(question->arena, *format)));
}

bool format_as_row(struct question *question, struct formatted *formatted)
{
	const struct value *value = &formatted->value;
	struct shape shape = type_shape(question, value->typed);
	struct shape element =
		shape.kind == TYPE_ARRAY ? type_shape(question, shape.target) : shape;
	uint64_t size = is_width(element.size) ? element.size : question->indexes->word;

	if (!shape.size && shape.kind == TYPE_ARRAY)
		return value_unavailable(
			question, value,
			"is an array of unknown length; give an index, or a type such as x8[16] or string");
	if (!shape.size)
		return value_unavailable(question, value,
					 arena_printf(question->arena,
						      "is %s, which has no value to fetch",
						      formatted->c_type));
	while (shape.size % size)
		size /= 2;

	uint64_t count = shape.size / size;

	formatted->format =
		(struct format){ .kind = shape_is_signed(&element) && size == element.size
						 ? FORMAT_SIGNED
						 : FORMAT_HEX,
				 .bits = (uint8_t)(8 * size),
				 .count = count < MAX_ELEMENTS ? (uint8_t)count : MAX_ELEMENTS };
	formatted->address = value_address(question, value, shape.size, NOT_IN_MEMORY);
	if (formatted->address && count > MAX_ELEMENTS)
		question_warn(question,
			      "%s has %" PRIu64 " bytes, and only the first %" PRIu64
			      " are fetched; name a member or element",
			      formatted->text, shape.size, size * MAX_ELEMENTS);
	return formatted->address;
}

static bool apply_to_kernel_form(struct question *question, struct formatted *formatted)
{
	const struct term *term = formatted->value.storage.term;
	const char *name = formatted->value.name;
	struct format *format = &formatted->format;

	if (formatted->user)
		return fail(question->error, ERROR_SYNTAX,
			    "@user needs a variable; in a raw fetch, write +u0(...)");
	if (!format->kind && term->kind == TERM_RESULT)
		format->kind = FORMAT_HEX;
	if (term_is_text(term))
		return !format->kind || (format->kind == FORMAT_STRING && !format->count) ||
		       fail(question->error, ERROR_UNAVAILABLE, "%s is text, so its type is string",
			    name);
	if (format->kind && !format_is_string(*format))
		format->bits =
			(uint8_t)(8 * format_size(question, *format, question->indexes->word));
	if (!format->count && !format_is_string(*format))
		return true;

	/* In the kernel's syntax, a string or row starts where the outermost read would be. */
	if (term->kind == TERM_LOAD)
		formatted->address = term->left;
	else if (term->kind == TERM_IMMEDIATE && !format->count)
		formatted->address = term;
	formatted->user = term->user;
	return formatted->address ||
	       fail(question->error, ERROR_UNAVAILABLE,
		    "%s is not in memory, as a string or array must be; if it points there, write +0(%s)",
		    name, name);
}

/* The kernel's %pd and %pD: the last component of a dentry's or a file's name. */
static bool apply_name(struct question *question, const struct site *site,
		       struct formatted *formatted)
{
	bool of_file = formatted->format.kind == FORMAT_FILE_NAME;
	struct operation operation = { question, site, formatted->text, formatted->text };
	struct value *value = &formatted->value;
	struct typed pointer;

	if (!site->module)
		return question_has_index(question);
	if (!value_has_type(value) &&
	    (!type_named(question, &(struct type_name){ "struct", of_file ? "file" : "dentry", 1 },
			 site->module, site_unit(site), &pointer) ||
	     !operate_cast(&operation, pointer, value)))
		return false;
	if ((of_file && (!access_arrow(&operation, "f_path", value) ||
			 !access_member(&operation, "dentry", value))) ||
	    !access_arrow(&operation, "d_name", value) || !access_member(&operation, "name", value))
		return false;
	formatted->format.kind = FORMAT_STRING;
	return apply_to_typed(question, site, formatted);
}

bool format_apply(struct question *question, const struct site *site, const struct value *value,
		  const struct argument *argument, struct formatted *formatted)
{
	*formatted = (struct formatted){ .value = *value,
					 .text = argument->text,
					 .c_type = "",
					 .format = argument->format,
					 .user = argument->user };
	if (value->saved_address && (format_is_string(argument->format) || argument->length))
		return fail(question->error, ERROR_AMBIGUOUS, TEXT_IS_NOT_SAVED,
			    argument->expression->spelling, argument->expression->spelling);
	if (value_has_type(value))
		formatted->c_type = type_spelling(question, value->typed);
	if (format_needs_trace(argument->format))
		return trace_format_apply(question, site, argument, formatted);
	if (argument->format.kind == FORMAT_DENTRY_NAME ||
	    argument->format.kind == FORMAT_FILE_NAME)
		return apply_name(question, site, formatted);
	if (!value_has_type(value))
		return apply_to_kernel_form(question, formatted);
	return !argument->format.kind || apply_to_typed(question, site, formatted);
}
