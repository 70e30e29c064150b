#include "query/trace/comparison.h"

#include <ctype.h>
#include <inttypes.h>

#include "query/trace/errnos.h"
#include "schema/base/text.h"

bool comparison_is_of_text(const struct comparison *comparison, const struct reading *reading)
{
	const char *word = comparison->operand;

	if (reading->kind != READING_NUMBER)
		return reading->kind == READING_CHARS || reading->kind == READING_STRING;
	return reading->items.count && !text_is(word, "NULL") && !text_is(word, "0") &&
	       !starts_with(word, "0x") && !starts_with(word, "-E");
}

/* Without its quotes, and with the escapes that a trace prints undone. A glob keeps its own. */
static const char *unquoted(struct arena *arena, const char *operand, bool glob)
{
	static const char letters[] = "nrt\"'\\", meanings[] = "\n\r\t\"'\\";
	bool quoted = *operand == '"' || *operand == '\'';
	char *text = arena_strndup(arena, operand + quoted, strlen(operand) - (quoted ? 2 : 0)),
	     *out = text;

	for (const char *in = text; *in; in++) {
		const char *letter = *in == '\\' && in[1] ? strchr(letters, in[1]) : NULL;

		if (letter) {
			if (glob && *letter == '\\')
				*out++ = '\\';
			*out++ = meanings[letter - letters];
			in++;
		} else if (*in == '\\' && in[1] == 'x' && isxdigit((unsigned char)in[2]) &&
			   isxdigit((unsigned char)in[3])) {
			*out++ = (char)strtol((char[]){ in[2], in[3], '\0' }, NULL, 16);
			in += 3;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return text;
}

bool comparison_respell_text(struct query *query, struct comparison *comparison)
{
	bool glob = text_is(comparison->relation, "~");
	const char *text = unquoted(query->arena, comparison->operand, glob);
	char quote = strchr(text, '"') ? '\'' : '"';

	if (strchr(text, quote))
		return fail(
			query->error, ERROR_UNSUPPORTED,
			"--where: the kernel takes no text with both kinds of quote; use ~ and ?");

	/* The kernel does not take what starts with a digit for a glob. */
	if (glob && isdigit((unsigned char)*text))
		text = arena_printf(query->arena, "[%c]%s", *text, text + 1);
	comparison->operand = arena_printf(query->arena, "%c%s%c", quote, text, quote);
	return true;
}

/* A number as a trace shows it: its magnitude, and its sign. */
static bool number_shown(struct arena *arena, const struct reading *reading, const char *word,
			 uint64_t *number, bool *negative)
{
	*negative = false;
	for (uint32_t i = 0; reading->enumeration && i < reading->enumeration->members.count; i++) {
		const struct member *member = &reading->enumeration->members.at[i];

		*negative = reading->is_signed && member->value < 0;
		*number = *negative ? -(uint64_t)member->value
				    : low_bits((uint64_t)member->value, reading->bits);
		if (text_is(member->name, word))
			return true;
	}
	*negative = *word == '-';
	*number = text_is(word, "true");
	if (*number || text_is(word, "false") || text_is(word, "NULL"))
		return true;
	if (*word == '\'')
		return strlen(word = unquoted(arena, word, false)) == 1 &&
		       (*number = (uint8_t)*word);
	return (*negative && (*number = errno_named(word + 1))) ||
	       parse_number(word + *negative, 0, number);
}

/* A trace shows error pointers as negative, and the kernel sees the highest addresses. */
static bool respell_sign_of_pointer(struct query *query, struct comparison *comparison,
				    unsigned bits)
{
	bool below = text_is(comparison->relation, "<");

	if (!below && !text_is(comparison->relation, ">="))
		return fail(query->error, ERROR_UNSUPPORTED,
			    "--where: %s is a pointer; < 0 finds its errors, >= 0 the rest, and == "
			    "NULL no pointer",
			    comparison->field);
	comparison->relation = below ? ">=" : "<";
	comparison->operand =
		arena_printf(query->arena, "%" PRIu64, low_bits(-(uint64_t)MAX_ERRNO, bits));
	return true;
}

bool comparison_respell_number(struct query *query, struct comparison *comparison,
			       const struct reading *reading, const char *type)
{
	bool ordered = strpbrk(comparison->relation, "<>"), negative;
	bool kernel_signed = *type == 's' && !starts_with(type, "sym");
	bool shown_signed = reading->style == STYLE_SIGNED ||
			    (reading->style == STYLE_ENUM && reading->is_signed);
	unsigned bits = *type == 'b' ? reading->parts.at->bits : reading->bits;
	uint64_t number, half = UINT64_C(1) << (bits - 1);

	if (*comparison->suffix)
		return true;
	if (!number_shown(query->arena, reading, comparison->operand, &number, &negative))
		return fail(query->error, ERROR_SYNTAX,
			    "--where: %s is no value of %s, which the kernel compares as a number",
			    comparison->operand, comparison->field);
	if (ordered && !number && reading->style == STYLE_POINTER)
		return respell_sign_of_pointer(query, comparison, bits);
	if (ordered && (reading->swapped || shown_signed != kernel_signed))
		return fail(query->error, ERROR_UNSUPPORTED,
			    "--where: the kernel cannot order the values of %s; compare it with == "
			    "or !=",
			    comparison->field);

	/* The kernel would take only the low bits. For equality, those may be written with either
	 * sign. */
	if (negative ? number > half ||
			       (ordered && !kernel_signed && reading->style != STYLE_POINTER)
		     : number != low_bits(number, bits) ||
			       (ordered && kernel_signed && number >= half))
		return fail(query->error, ERROR_SYNTAX,
			    "--where: %s has %u bits%s, so it is never %s", comparison->field, bits,
			    shown_signed ? " with a sign" : " and no sign", comparison->operand);
	number = low_bits(negative ? -number : number, bits);
	if (reading->swapped)
		number = __builtin_bswap64(number) >> (64 - bits);
	comparison->operand =
		kernel_signed ? arena_printf(query->arena, "%" PRId64, sign_extend(number, bits))
			      : arena_printf(query->arena, "%" PRIu64, number);
	return true;
}
