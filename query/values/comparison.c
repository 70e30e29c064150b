#include "query/values/comparison.h"

#include "query/values/errnos.h"
#include "query/values/names.h"
#include "query/values/text_room.h"
#include "schema/base/text.h"

bool display_is_signed(const struct display *display)
{
	return display->style == STYLE_SIGNED || display->style == STYLE_ERRNO ||
	       ((display->style == STYLE_ENUM || display->style == STYLE_NAME) &&
		display->is_signed);
}

static unsigned bits_in(const part_vec *parts)
{
	unsigned bits = 0;

	vec_each (part, parts)
		bits += part->bits;
	return bits;
}

struct integer display_number(struct arena *arena, const struct display *display)
{
	unsigned size = display->bits / 8;

	while (8 * size < bits_in(&display->parts))
		size *= 2;

	struct integer number = integer_of_parts(arena, &display->parts, size, display->is_signed);

	return integer_convert(arena, display->swapped ? integer_swap(arena, number) : number,
			       display->bits / 8, display_is_signed(display));
}

/* A pointer to text is compared as a pointer only with what cannot be meant as text. */
static bool compares_text(const struct display *display, const char *word)
{
	if (display->kind != DISPLAY_NUMBER)
		return display->kind == DISPLAY_CHARS || display->kind == DISPLAY_STRING ||
		       display->style == STYLE_TEXT;
	return display->items.count && !text_is(word, "NULL") && !text_is(word, "0") &&
	       !starts_with(word, "0x") && !starts_with(word, "-E");
}

bool comparison_is_of_text(const struct comparison *comparison)
{
	if (!comparison->subject)
		return strcasecmp(comparison->name, "comm") == 0;
	return comparison->subject->display &&
	       compares_text(comparison->subject->display, comparison->word);
}

static struct bytes unquoted(struct arena *arena, const char *word, bool glob)
{
	bool quoted = *word == '"' || *word == '\'';

	return bytes_unescaped(
		arena, quoted ? arena_strndup(arena, word + 1, strlen(word) - 2) : word, glob);
}

static bool take_text(struct question *question, struct comparison *comparison,
		      struct text_span span, const struct term **term)
{
	const struct shown *subject = comparison->subject;
	enum binary_operator op = comparison->op;

	if (op != OPERATOR_MATCH && op != OPERATOR_EQUAL && op != OPERATOR_UNEQUAL)
		return fail(question->error, ERROR_SYNTAX,
			    "--where: %s is text; compare it with ==, != or ~", comparison->name);

	struct bytes text = unquoted(question->arena, comparison->word, op == OPERATOR_MATCH);

	comparison->text = (const char *)text.at;
	if (subject)
		text_warn_if_too_long(question, &subject->formatted->value,
				      subject->argument->expression->spelling, op,
				      comparison->text);
	else
		text_warn_if_too_long(question, NULL, comparison->name, op, comparison->text);
	*term = text_matches(question->arena, op, span, text).term;
	return true;
}

/* A number as a trace shows it: its magnitude, and its sign. */
static bool read_number(struct arena *arena, const struct display *display, const char *word,
			uint64_t *number, bool *negative)
{
	for (uint32_t i = 0; display->enumeration && i < display->enumeration->members.count; i++) {
		const struct member *member = &display->enumeration->members.at[i];

		*negative = display->is_signed && member->value < 0;
		*number = *negative ? -(uint64_t)member->value
				    : low_bits((uint64_t)member->value, display->bits);
		if (text_is(member->name, word))
			return true;
	}
	*negative = *word == '-';

	struct network_address address;

	if (display->swapped && display->bits == 8 * IP4_SIZE &&
	    network_address_read(word, &address) == strlen(word) && address.size == IP4_SIZE &&
	    address.prefix == display->bits) {
		*number = get_fixed(
			(struct cursor[]){ cursor_over((struct bytes){ address.bytes, IP4_SIZE }) },
			IP4_SIZE, true);
		return true;
	}
	*number = text_is(word, "true");
	if (*number || text_is(word, "false") || text_is(word, "NULL"))
		return true;
	if (*word == '\'') {
		struct bytes character = unquoted(arena, word, false);

		*number = *character.at;
		return character.size == 1;
	}
	return (*negative && (*number = errno_named(word + 1))) ||
	       parse_number(word + *negative, 0, number);
}

/* For equality, the bits of a value may be written with either sign. */
static bool check_range(struct question *question, const struct display *display,
			struct comparison *comparison, uint64_t magnitude, bool negative)
{
	bool ordered = operator_orders(comparison->op), is_signed = display_is_signed(display);
	unsigned bits =
		bits_in(&display->parts) < display->bits ? bits_in(&display->parts) : display->bits;
	uint64_t half = low_bits(UINT64_MAX, bits) / 2 + 1;

	comparison->is_number = true;
	comparison->number = low_bits(negative ? -magnitude : magnitude, bits);
	if (is_signed || display->is_signed)
		comparison->number = (uint64_t)sign_extend(comparison->number, bits);
	if (negative ? magnitude <= half &&
			       !(ordered && !is_signed && display->style != STYLE_POINTER)
		     : magnitude == low_bits(magnitude, bits) &&
			       !(ordered && is_signed && magnitude >= half))
		return true;
	return fail(question->error, ERROR_SYNTAX, "--where: %s has %u bits%s, so it is never %s",
		    comparison->name, bits, is_signed ? " with a sign" : " and no sign",
		    comparison->word);
}

/* A trace shows error pointers as negative. */
static bool compare_sign_of_pointer(struct question *question, const struct comparison *comparison,
				    struct integer pointer, const struct term **term)
{
	struct integer error = integer_is_error(question->arena, pointer);

	*term = (comparison->op == OPERATOR_LESS ? error : integer_not(question->arena, error))
			.term;
	return comparison->op == OPERATOR_LESS || comparison->op == OPERATOR_GREATER_OR_EQUAL ||
	       fail(question->error, ERROR_UNSUPPORTED,
		    "--where: %s is a pointer; < 0 finds its errors, >= 0 the rest, and == NULL no "
		    "pointer",
		    comparison->name);
}

static enum word_meaning compare_number(struct question *question, struct comparison *comparison,
					const struct term **term)
{
	const struct display *display = comparison->subject->display;
	struct arena *arena = question->arena;
	uint64_t magnitude;
	bool negative;

	if (!read_number(arena, display, comparison->word, &magnitude, &negative)) {
		error_set(question->error, ERROR_SYNTAX,
			  "--where: %s is no value of %s, which the kernel compares as a number",
			  comparison->word, comparison->name);
		return WORD_IS_NO_VALUE;
	}
	if (comparison->op == OPERATOR_MATCH) {
		error_set(question->error, ERROR_SYNTAX,
			  "--where: %s is a number, and ~ matches text", comparison->name);
		return WORD_FAILS;
	}
	if (!check_range(question, display, comparison, magnitude, negative))
		return WORD_FAILS;

	struct integer shown = display_number(arena, display);

	if (operator_orders(comparison->op) && !magnitude && display->style == STYLE_POINTER)
		return compare_sign_of_pointer(question, comparison, shown, term) ? WORD_UNDERSTOOD
										  : WORD_FAILS;
	if (comparison->op == OPERATOR_LESS && !magnitude && !shown.is_signed)
		question_warn(
			question,
			"%s is shown without a sign, so it is never below 0; give it the format :s",
			comparison->name);
	*term = integers_compare(
			arena, comparison->op, shown,
			integer_constant(arena, comparison->number, shown.size, shown.is_signed))
			.term;
	return WORD_UNDERSTOOD;
}

static struct text_span text_of(const struct display *display)
{
	const struct display *text = display->items.count ? vec_last(&display->items) : display;

	return (struct text_span){ text->address, text->whole ? text->size : 0,
				   display->style == STYLE_TEXT
					   ? display->items.at[BUFFER_LENGTH].parts.at->term
					   : NULL };
}

static enum word_meaning compare_argument(struct question *question, struct comparison *comparison,
					  const struct term **term)
{
	const struct display *display = comparison->subject->display;

	if (!display) {
		error_set(question->error, ERROR_UNAVAILABLE, "%s has no value there",
			  comparison->name);
		return WORD_FAILS;
	}
	if (compares_text(display, comparison->word))
		return take_text(question, comparison, text_of(display), term) ? WORD_UNDERSTOOD
									       : WORD_FAILS;
	if (display->kind == DISPLAY_NUMBER)
		return comparison->suffix ? WORD_UNDERSTOOD
					  : compare_number(question, comparison, term);
	error_set(
		question->error, ERROR_UNSUPPORTED,
		"--where: %s is a struct or array; give a member as an argument, and compare that",
		comparison->name);
	return network_address_read(comparison->word, &(struct network_address){ 0 })
		       ? WORD_IS_NO_VALUE
		       : WORD_FAILS;
}

enum word_meaning comparison_understand(struct question *question, struct comparison *comparison,
					const struct term **term)
{
	const char *name = comparison->name;
	bool pid = text_is(name, "pid") || text_is(name, "common_pid");
	bool cpu = strcasecmp(name, "cpu") == 0 || text_is(name, "common_cpu");
	uint64_t number;

	*term = NULL;
	if (comparison->subject)
		return compare_argument(question, comparison, term);
	if (strcasecmp(name, "comm") == 0)
		return take_text(question, comparison,
				 (struct text_span){
					 .address = term_new(question->arena,
							     (struct term){ .kind = TERM_COMM }) },
				 term)
			       ? WORD_UNDERSTOOD
			       : WORD_FAILS;
	if ((!pid && !cpu) || starts_with(comparison->word, "CPUS{"))
		return WORD_UNDERSTOOD;
	if (!parse_number(comparison->word, 0, &number) || number > INT32_MAX ||
	    comparison->op == OPERATOR_MATCH) {
		error_set(question->error, ERROR_SYNTAX,
			  "--where: %s is no value of %s, which is a number", comparison->word,
			  name);
		return WORD_IS_NO_VALUE;
	}

	struct integer fact = {
		context_value(question, pid ? CONTEXT_PID : CONTEXT_CPU, name).storage.term, 4, true
	};

	*term = integers_compare(question->arena, comparison->op, fact,
				 integer_constant(question->arena, number, 4, true))
			.term;
	return WORD_UNDERSTOOD;
}
