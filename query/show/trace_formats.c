#include "query/show/trace_formats.h"

#include "query/expr/access.h"
#include "query/expr/byte_order.h"
#include "query/expr/snippets.h"

/* A dentry does not know its mount, so it is given the first that its filesystem lists. */
#define MOUNTS "((struct dentry *)dentry)->d_sb->s_mounts"
#define FIRST_LISTED "container_of(" MOUNTS ".next, struct mount, mnt_instance)"

static bool apply_to_number(const struct operation *operation, const struct argument *argument,
			    struct formatted *formatted)
{
	struct question *question = operation->question;
	struct value *value = &formatted->value;
	enum format_kind kind = argument->format.kind;

	if (!value_has_type(value) && !term_is_text(value->storage.term))
		value->typed =
			type_integer(question->indexes->word, false, question->indexes->word);

	struct shape shape = type_shape(question, value->typed);

	if (!is_width(shape.size) || shape.kind == TYPE_ARRAY)
		return operation_mismatch(operation, value, "is no number; name a member");
	formatted->format.bits = (uint8_t)(8 * shape.size);
	return (kind != FORMAT_NAME && kind != FORMAT_FLAGS) ||
	       (formatted->vocabulary = vocabulary_find(question, operation->site, argument->names,
							value->typed, kind == FORMAT_FLAGS));
}

static bool apply_ip4(const struct operation *operation, struct formatted *formatted)
{
	if (!network_find(operation, IP4_SIZE, &formatted->value))
		return false;
	formatted->value.typed = type_integer(IP4_SIZE, false, operation->question->indexes->word);
	formatted->format.bits = 8 * IP4_SIZE;
	return true;
}

static bool apply_long_address(const struct operation *operation, struct formatted *formatted)
{
	unsigned size = formatted->format.kind == FORMAT_IP6 ? IP6_SIZE : MAC_SIZE;
	struct value found = formatted->value;

	return network_find(operation, size, &found) &&
	       network_numbers(operation->question, &found, size, formatted->user,
			       &formatted->numbers);
}

/* NULL on failure. */
static const struct term *pointer_member(const struct operation *operation, struct value owner,
					 const char *name)
{
	struct scalar pointer;

	if (!access_member(operation, name, &owner) ||
	    !scalar_of_value(operation, &owner, &pointer))
		return NULL;
	return pointer.integer.term;
}

static bool find_dentry(const struct operation *operation, struct value *value, struct term *path)
{
	struct snippets snippets = snippets_of_kernel(operation->question);

	if (!(path->left = value_address(operation->question, value, 0, "is not in memory here")))
		return false;
	snippets_define(&snippets, "dentry", path->left);
	path->right = snippet_term(&snippets, FIRST_LISTED);
	return path->right || (path->right = snippet_term(&snippets, MOUNTS));
}

static bool find_path(const struct operation *operation, struct value *value, struct term *path)
{
	struct snippets snippets = snippets_of_kernel(operation->question);
	const struct term *public = pointer_member(operation, *value, "mnt");

	if (!public || !(path->left = pointer_member(operation, *value, "dentry")))
		return false;
	snippets_define(&snippets, "public", public);
	return (path->right = snippet_term(
			&snippets, "public ? container_of(public, struct mount, mnt) : NULL"));
}

static bool apply_path(const struct operation *operation, struct formatted *formatted)
{
	struct question *question = operation->question;
	struct value value = formatted->value;
	struct term path = { .kind = TERM_PATH };

	if (!indexes_vmlinux(question->indexes))
		return fail(question->error, ERROR_UNSUPPORTED,
			    "%s needs the index of vmlinux; make one with probedex-index",
			    operation->text);
	if (type_shape(question, value.typed).kind == TYPE_POINTER &&
	    !value_deref(question, operation->site, &value))
		return false;
	if (type_has_member(question, value.typed, "f_path") &&
	    !access_member(operation, "f_path", &value))
		return false;

	bool is_dentry = type_has_member(question, value.typed, "d_parent");

	if (!is_dentry && !(type_has_member(question, value.typed, "dentry") &&
			    type_has_member(question, value.typed, "mnt")))
		return operation_mismatch(operation, &formatted->value,
					  "is no file, path or dentry; name a member, or cast it");
	if (is_dentry ? !find_dentry(operation, &value, &path)
		      : !find_path(operation, &value, &path))
		return false;
	formatted->address = term_new(question->arena, path);
	return true;
}

static bool apply_buffer(const struct operation *operation, const struct argument *argument,
			 struct formatted *formatted)
{
	struct question *question = operation->question;
	struct resolver resolver = { .question = question,
				     .site = operation->site,
				     .text = operation->text };
	struct value start = formatted->value, count;
	struct scalar length;

	if (!value_has_type(&start)) {
		if (term_is_text(start.storage.term))
			return operation_mismatch(operation, &start, "");
		formatted->address = start.storage.term->kind == TERM_LOAD
					     ? start.storage.term->left
					     : start.storage.term;
	} else {
		struct shape shape = type_shape(question, start.typed);

		if (shape.kind != TYPE_POINTER && !shape_is_aggregate(&shape))
			return operation_mismatch(operation, &start,
						  "is no pointer, array or struct");
		if ((shape.kind == TYPE_POINTER &&
		     !value_deref(question, operation->site, &start)) ||
		    !(formatted->address =
			      value_address(question, &start, 0, "is not in memory here")))
			return false;
	}
	if (!resolve_expression(&resolver, argument->length, &count) ||
	    !byte_order_check(operation, argument->length, &count) ||
	    !scalar_of_value(operation, &count, &length))
		return false;
	if (length.is_pointer)
		return fail(question->error, ERROR_NOT_FOUND, "%s: %s is a pointer, and no length",
			    operation->text, argument->length->spelling);

	/* An error in place of a length means that there are no bytes. */
	vec_push(question->arena, &formatted->numbers,
		 integer_convert(question->arena, length.integer, 8, true));
	return true;
}

bool trace_format_apply(struct question *question, const struct site *site,
			const struct argument *argument, struct formatted *formatted)
{
	struct operation operation = { question, site, formatted->text, formatted->text };

	if (!site->module)
		return question_has_index(question);
	switch (argument->format.kind) {
	case FORMAT_IP4:
		return apply_ip4(&operation, formatted);
	case FORMAT_IP6:
	case FORMAT_MAC:
		return apply_long_address(&operation, formatted);
	case FORMAT_PATH:
		return apply_path(&operation, formatted);
	case FORMAT_TEXT:
	case FORMAT_BYTES:
		return apply_buffer(&operation, argument, formatted);
	default:
		return apply_to_number(&operation, argument, formatted);
	}
}
