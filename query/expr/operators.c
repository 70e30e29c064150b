/*
 * An operator turns its operands into scalars, converts them to one type, and gives a term in it.
 * With u8 a and unsigned long b, a - b is
 *
 *	MINUS in unsigned long
 *	  a, as unsigned char, as int, as unsigned long
 *	  b
 */
#include "query/expr/operators.h"

static const enum opcode opcodes[] = {
	[OPERATOR_SHIFT_LEFT] = OP_SHL,
	[OPERATOR_SHIFT_RIGHT] = OP_SHR,
	[OPERATOR_OR] = OP_OR,
	[OPERATOR_XOR] = OP_XOR,
	[OPERATOR_ADD] = OP_PLUS,
	[OPERATOR_SUBTRACT] = OP_MINUS,
	[OPERATOR_MULTIPLY] = OP_MUL,
	[OPERATOR_DIVIDE] = OP_DIV,
	[OPERATOR_REMAINDER] = OP_MOD,
	[OPERATOR_AND] = OP_AND,
	[OPERATOR_EQUAL] = OP_EQ,
	[OPERATOR_UNEQUAL] = OP_NE,
	[OPERATOR_LESS_OR_EQUAL] = OP_LE,
	[OPERATOR_GREATER_OR_EQUAL] = OP_GE,
	[OPERATOR_LESS] = OP_LT,
	[OPERATOR_GREATER] = OP_GT,
};

bool operation_mismatch(const struct operation *operation, const struct value *value,
			const char *complaint)
{
	struct question *question = operation->question;

	if (!value_has_type(value))
		return fail(question->error, ERROR_NOT_FOUND,
			    "%s: %s has no type; cast it, as in ((struct file *)%s)->f_mode",
			    operation->text, value->name, value->name);
	return fail(question->error, ERROR_NOT_FOUND, "%s: %s %s", operation->text,
		    type_spelling(question, value->typed), complaint);
}

struct value value_of_integer(const struct question *question, struct integer integer,
			      const char *name)
{
	return value_of_term(integer.term,
			     type_integer(integer.size, integer.is_signed, question->indexes->word),
			     integer.size, name);
}

static struct value value_of_scalar(const struct operation *operation, struct scalar scalar)
{
	return scalar.is_pointer
		       ? value_of_term(scalar.integer.term, scalar.pointer, scalar.integer.size,
				       operation->name)
		       : value_of_integer(operation->question, scalar.integer, operation->name);
}

static bool is_integer(const struct shape *shape)
{
	return is_width(shape->size) &&
	       (shape->kind == TYPE_ENUM ||
		(shape->kind == TYPE_BASE && shape->type->encoding != ENCODING_FLOAT));
}

/* A kernel form counts as an unsigned long. */
bool scalar_of_value(const struct operation *operation, const struct value *value,
		     struct scalar *scalar)
{
	struct question *question = operation->question;
	unsigned word = question->indexes->word;
	part_vec parts = { 0 };

	*scalar = (struct scalar){ { value->storage.term, word, false }, false, value->typed };
	if (!value_has_type(value))
		return !term_is_text(value->storage.term) ||
		       fail(question->error, ERROR_NOT_FOUND,
			    "%s: %s is text; compare it with quoted text, by ==, != or ~",
			    operation->text, value->name);

	struct shape shape = type_shape(question, value->typed);

	scalar->is_pointer = shape.kind == TYPE_POINTER || shape.kind == TYPE_ARRAY;
	if (shape.kind == TYPE_ARRAY) {
		scalar->pointer = shape.target;
		scalar->pointer.stars++;
		return (scalar->integer.term =
				value_address(question, value, 0, "has no address here"));
	}
	if (!scalar->is_pointer && !is_integer(&shape))
		return operation_mismatch(operation, value,
					  "is no integer or pointer; name a member");

	unsigned size = (unsigned)shape.size,
		 bits = value->bit_size && value->bit_size <= 8 * size ? value->bit_size : 8 * size;

	if (!value_parts(question, value, bits, false, &parts))
		return false;
	scalar->integer = integer_of_parts(question->arena, &parts, size, shape_has_sign(&shape));
	if (bits <= 32 && !scalar->is_pointer)
		scalar->integer = integer_convert(question->arena, scalar->integer, 4,
						  bits < 32 || shape_has_sign(&shape));
	return true;
}

static bool take_operand(const struct operation *operation, const struct value *value,
			 bool may_be_pointer, struct scalar *scalar)
{
	return scalar_of_value(operation, value, scalar) &&
	       (may_be_pointer || !scalar->is_pointer ||
		operation_mismatch(operation, value, "is no integer; cast it to unsigned long"));
}

/* The usual arithmetic conversions. A pointer counts as an unsigned long. */
static void balance(struct arena *arena, struct integer *a, struct integer *b)
{
	unsigned size = a->size > b->size ? a->size : b->size;
	bool is_signed = (a->size < size || a->is_signed) && (b->size < size || b->is_signed);

	*a = integer_convert(arena, *a, size, is_signed);
	*b = integer_convert(arena, *b, size, is_signed);
}

bool operate_unary(const struct operation *operation, enum expression_kind kind,
		   struct value *value)
{
	struct arena *arena = operation->question->arena;
	struct scalar operand;

	if (!take_operand(operation, value, kind == EXPRESSION_NOT, &operand))
		return false;
	if (kind == EXPRESSION_NOT)
		operand.integer = integer_not(arena, operand.integer);
	else if (kind != EXPRESSION_PLUS)
		operand.integer = integer_operate(arena, kind == EXPRESSION_MINUS ? OP_NEG : OP_NOT,
						  operand.integer, (struct integer){ 0 });
	*value = value_of_integer(operation->question, operand.integer, operation->name);
	return true;
}

/* As GCC does, this takes void for a byte. 0 on failure. */
static uint64_t element_size(const struct operation *operation, const struct value *value,
			     struct typed pointer)
{
	struct shape element =
		type_shape(operation->question, type_shape(operation->question, pointer).target);

	if (element.kind == TYPE_VOID)
		return 1;
	if (!element.size)
		operation_mismatch(operation, value, "has elements of unknown size; cast it");
	return element.size;
}

/* Adds or subtracts an integer, or subtracts another pointer. `typed` is the pointer's value. */
static bool operate_on_pointer(const struct operation *operation, enum binary_operator op,
			       const struct value *typed, struct scalar *pointer,
			       struct scalar other)
{
	struct arena *arena = operation->question->arena;
	unsigned word = operation->question->indexes->word;
	uint64_t size = element_size(operation, typed, pointer->pointer);
	struct integer stride = integer_constant(arena, size, word, true);
	struct integer right = integer_convert(arena, other.integer, word, true);

	if (!size)
		return false;
	if (!other.is_pointer) {
		pointer->integer = integer_operate(
			arena, opcodes[op], pointer->integer,
			size == 1 ? right : integer_operate(arena, OP_MUL, right, stride));
		return true;
	}
	if (op == OPERATOR_ADD)
		return operation_mismatch(operation, typed, "cannot be added to another pointer");
	pointer->is_pointer = false;
	pointer->integer = integer_operate(
		arena, OP_MINUS, integer_convert(arena, pointer->integer, word, true), right);
	if (size > 1)
		pointer->integer = integer_operate(arena, OP_DIV, pointer->integer, stride);
	return true;
}

struct integer integers_compare(struct arena *arena, enum binary_operator op, struct integer left,
				struct integer right)
{
	return integer_truth(arena, integer_operate(arena, opcodes[op], left, right));
}

/* A trace shows error pointers as negative, so that is what < 0 finds. */
static struct integer compare(struct arena *arena, enum binary_operator op, struct scalar a,
			      struct scalar b)
{
	uint64_t number;

	if (a.is_pointer && integer_is_constant(b.integer, &number) && !number &&
	    (op == OPERATOR_LESS || op == OPERATOR_GREATER_OR_EQUAL))
		return op == OPERATOR_LESS ? integer_is_error(arena, a.integer)
					   : integer_not(arena, integer_is_error(arena, a.integer));
	balance(arena, &a.integer, &b.integer);
	return integers_compare(arena, op, a.integer, b.integer);
}

/* The count keeps all its bits, so the shift is done in the wider of the two types. */
static struct integer shift(struct arena *arena, enum binary_operator op, struct integer number,
			    struct integer count)
{
	unsigned size = count.size > number.size ? count.size : number.size;
	enum opcode code = op == OPERATOR_SHIFT_RIGHT && number.is_signed ? OP_SHRA : opcodes[op];
	struct integer shifted =
		integer_operate(arena, code, integer_convert(arena, number, size, number.is_signed),
				integer_convert(arena, count, size, false));

	return integer_convert(arena, shifted, number.size, number.is_signed);
}

static struct integer calculate(struct arena *arena, enum binary_operator op, struct integer a,
				struct integer b)
{
	if (op == OPERATOR_SHIFT_LEFT || op == OPERATOR_SHIFT_RIGHT)
		return shift(arena, op, a, b);
	balance(arena, &a, &b);
	return integer_operate(arena, opcodes[op], a, b);
}

bool operate_binary(const struct operation *operation, enum binary_operator op, struct value *left,
		    const struct value *right)
{
	struct arena *arena = operation->question->arena;
	bool joins = op == OPERATOR_AND_ALSO || op == OPERATOR_OR_ELSE,
	     sums = op == OPERATOR_ADD || op == OPERATOR_SUBTRACT;
	bool takes_pointers = joins || sums || operator_compares(op);
	struct scalar a, b;

	if (op == OPERATOR_MATCH)
		return fail(operation->question->error, ERROR_SYNTAX,
			    "%s: ~ needs a glob in quotes after it", operation->text);
	if (!take_operand(operation, left, takes_pointers, &a) ||
	    !take_operand(operation, right, takes_pointers, &b))
		return false;
	if (joins) {
		a = (struct scalar){ .integer = integer_join(arena, op == OPERATOR_AND_ALSO,
							     a.integer, b.integer) };
	} else if (operator_compares(op)) {
		a = (struct scalar){ .integer = compare(arena, op, a, b) };
	} else if (a.is_pointer) {
		if (!operate_on_pointer(operation, op, left, &a, b))
			return false;
	} else if (b.is_pointer) {
		if (op != OPERATOR_ADD)
			return operation_mismatch(operation, right,
						  "cannot be taken from an integer");
		if (!operate_on_pointer(operation, op, right, &b, a))
			return false;
		a = b;
	} else {
		a.integer = calculate(arena, op, a.integer, b.integer);
	}
	*left = value_of_scalar(operation, a);
	return true;
}

bool operate_choice(const struct operation *operation, struct value *condition,
		    const struct value *yes, const struct value *no)
{
	struct question *question = operation->question;
	struct scalar test, a, b;
	uint64_t number;

	if (!scalar_of_value(operation, condition, &test) || !scalar_of_value(operation, yes, &a) ||
	    !scalar_of_value(operation, no, &b))
		return false;

	/* NULL takes the type of the other. */
	struct scalar result =
		b.is_pointer && (!a.is_pointer || integer_is_constant(a.integer, &number)) ? b : a;

	balance(question->arena, &a.integer, &b.integer);
	result.integer = integer_choose(question->arena, test.integer, a.integer, b.integer);
	*condition = value_of_scalar(operation, result);
	return true;
}

/* A value of a pointer's size keeps its storage, which may be that of an implicit pointer. */
static bool cast_to_pointer(const struct operation *operation, struct typed type,
			    struct value *value)
{
	struct question *question = operation->question;
	unsigned word = question->indexes->word;
	struct shape shape = value_has_type(value) ? type_shape(question, value->typed)
						   : (struct shape){ .size = word };
	bool constant = value->storage.kind == STORAGE_TERM && value->typed.builtin &&
			!value->typed.stars && term_is_constant(value->storage.term);
	struct scalar from;

	if (shape.kind == TYPE_ARRAY || constant) {
		if (!scalar_of_value(operation, value, &from))
			return false;
		*value = value_of_term(
			integer_convert(question->arena, from.integer, word, false).term, type,
			word, value->name);
	} else if (shape.size != word || value->bit_size) {
		return operation_mismatch(operation, value, "does not have the size of a pointer");
	}
	value->typed = type;
	return true;
}

bool operate_cast(const struct operation *operation, struct typed type, struct value *value)
{
	struct arena *arena = operation->question->arena;
	struct shape shape = type_shape(operation->question, type);
	struct scalar from;

	if (shape.kind == TYPE_POINTER)
		return cast_to_pointer(operation, type, value);
	if (!is_integer(&shape))
		return operation_mismatch(operation, &(struct value){ .typed = type },
					  "is no integer or pointer, so nothing can be cast to it");
	if (!scalar_of_value(operation, value, &from))
		return false;
	if (shape.kind == TYPE_BASE && shape.type->encoding == ENCODING_BOOL)
		from.integer = integer_truth(arena, from.integer);
	*value = value_of_term(
		integer_convert(arena, from.integer, (unsigned)shape.size, shape_has_sign(&shape))
			.term,
		type, shape.size, value->name);
	return true;
}

/* As in the kernel's filters, a glob that starts with ! matches the rest. */
struct integer text_matches(struct arena *arena, enum binary_operator op, struct text_span span,
			    struct bytes text)
{
	bool glob = op == OPERATOR_MATCH, negated = op == OPERATOR_UNEQUAL;

	if (glob && *text.at == '!') {
		negated = true;
		text = (struct bytes){ text.at + 1, text.size - 1 };
	}

	struct integer match = { term_new(arena, (struct term){ .kind = TERM_MATCH,
								.number = glob,
								.size = span.size,
								.user = span.user,
								.left = span.address,
								.right = span.length,
								.byte = (uint16_t)text.size,
								.name = (const char *)text.at }),
				 4, true };

	return negated ? integer_not(arena, match) : match;
}

bool operate_match(const struct operation *operation, enum binary_operator op, struct value *value,
		   const char *text)
{
	struct question *question = operation->question;
	struct scalar pointer = { .integer.term = value->storage.term };
	struct shape shape = type_shape(question, value->typed);

	if (op != OPERATOR_MATCH && !operator_equates(op))
		return fail(question->error, ERROR_SYNTAX, "%s: text is compared with ==, != or ~",
			    operation->text);
	if (value_has_type(value)) {
		if ((shape.kind != TYPE_POINTER && shape.kind != TYPE_ARRAY) ||
		    type_shape(question, shape.target).size > 1)
			return operation_mismatch(
				operation, value,
				"is no char pointer or array; cast it with (char *) if it is text");
		if (!scalar_of_value(operation, value, &pointer))
			return false;
	}

	struct text_span span = { .address = pointer.integer.term,
				  .size = shape.kind == TYPE_ARRAY ? (uint32_t)shape.size : 0 };

	*value = value_of_integer(question, text_matches(question->arena, op, span, bytes_of(text)),
				  operation->name);
	return true;
}
