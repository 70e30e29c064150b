/*
 * The kernel filters on the fields of an event, and a trace's slots are raw. So each comparison
 * gets a field of its own, and its word is respelled as the kernel sees that field. With port a
 * __be16 that a trace shows as 80, `port == 80` becomes the field __where0=+2(%di):x16 and the
 * filter `__where0 == 20480`.
 */
#include "query/kprobe/filter.h"

#include <ctype.h>
#include <inttypes.h>

#include "query/kprobe/lower.h"
#include "query/values/comparison.h"
#include "query/values/errnos.h"
#include "schema/base/text.h"

struct lowering {
	struct question *question;
	const struct site *site;
	struct event_filter *filter;
};

/* FIELD OPERATOR OPERAND, in the kernel's terms. */
struct test {
	const char *field, *operand;
	enum binary_operator op;
};

const char *event_filter_field(struct arena *arena, uint32_t number)
{
	return arena_printf(arena, "__where%u", number);
}

static bool respell_text(struct question *question, const struct comparison *comparison,
			 struct test *test)
{
	const char *text = comparison->text;
	char quote = strchr(text, '"') ? '\'' : '"';

	if (strchr(text, quote))
		return fail(
			question->error, ERROR_UNSUPPORTED,
			"--where: the kernel takes no text with both kinds of quote; use ~ and ?");

	/* The kernel does not take what starts with a digit for a glob. */
	if (test->op == OPERATOR_MATCH && isdigit((unsigned char)*text))
		text = arena_printf(question->arena, "[%c]%s", *text, text + 1);
	test->operand = arena_printf(question->arena, "%c%s%c", quote, text, quote);
	return true;
}

static bool respell_number(struct question *question, const struct comparison *comparison,
			   struct format format, struct test *test)
{
	const struct display *display = comparison->subject->display;
	bool ordered = operator_orders(test->op), kernel_signed = format.kind == FORMAT_SIGNED;
	bool shown_signed = display_is_signed(display);
	unsigned bits = format.kind == FORMAT_BITFIELD ? format.width : display->bits;
	uint64_t number = low_bits(comparison->number, bits);

	/* A trace shows error pointers as negative, and the kernel sees the highest addresses. */
	if (ordered && !number && display->style == STYLE_POINTER) {
		test->op = test->op == OPERATOR_LESS ? OPERATOR_GREATER_OR_EQUAL : OPERATOR_LESS;
		number = low_bits(-(uint64_t)MAX_ERRNO, bits);
	} else if (ordered && (display->swapped || shown_signed != kernel_signed)) {
		return fail(question->error, ERROR_UNSUPPORTED,
			    "--where: the kernel cannot order the values of %s; compare it with == "
			    "or !=",
			    comparison->name);
	}
	if (display->swapped)
		number = __builtin_bswap64(number) >> (64 - bits);
	test->operand =
		kernel_signed ? arena_printf(question->arena, "%" PRId64, sign_extend(number, bits))
			      : arena_printf(question->arena, "%" PRIu64, number);
	return true;
}

/* The fetch that the kernel can compare: text as a string, and a number in a stated format. */
static bool fetch_to_compare(const struct lowering *lowering, const struct comparison *comparison,
			     struct fetch *fetch)
{
	struct question *question = lowering->question;
	struct formatted formatted = *comparison->subject->formatted;
	struct argument as_string = *comparison->subject->argument;

	as_string.format.kind = FORMAT_STRING;
	if (format_needs_trace(formatted.format) && formatted.format.kind <= FORMAT_IP4)
		formatted.format.kind = display_is_signed(comparison->subject->display)
						? FORMAT_SIGNED
						: FORMAT_HEX;

	/* The kernel has no signed bitfields, but their bits are enough to test for equality. */
	if (formatted.value.bit_size &&
	    (!formatted.format.kind || formatted.format.kind == FORMAT_SIGNED))
		formatted.format =
			(struct format){ .kind = FORMAT_HEX,
					 .bits = (uint8_t)comparison->subject->display->bits };
	if (comparison->text && !formatted.format.kind &&
	    !format_apply(question, lowering->site, &comparison->subject->formatted->value,
			  &as_string, &formatted))
		return false;
	if (!fetch_lower(question, lowering->site, &formatted, fetch))
		return false;
	if (!fetch->format.kind)
		fetch->format = (struct format){ .kind = FORMAT_HEX,
						 .bits = (uint8_t)(8 * question->indexes->word) };
	return true;
}

static bool add_field(const struct lowering *lowering, const struct comparison *comparison,
		      struct test *test)
{
	struct question *question = lowering->question;
	struct event_filter *filter = lowering->filter;
	const struct display *display = comparison->subject->display;
	struct fetch fetch;

	if (!fetch_to_compare(lowering, comparison, &fetch) ||
	    (comparison->is_number && !respell_number(question, comparison, fetch.format, test)))
		return false;
	filter->reads_long_text |= comparison->text && source_is_memory(fetch.source) &&
				   !(display->kind == DISPLAY_CHARS && display->whole);
	filter->may_fault |= source_may_fault(question->indexes->arch, fetch.source);
	test->field = event_filter_field(question->arena, filter->fields.count);
	vec_push(question->arena, &filter->fields, fetch);
	return true;
}

static const char *lower_comparison(const struct lowering *lowering,
				    const struct comparison *comparison)
{
	struct test test = { text_is(comparison->name, "pid") ? "common_pid" : comparison->name,
			     comparison->word, comparison->op };

	if ((comparison->subject && !add_field(lowering, comparison, &test)) ||
	    (comparison->text && !respell_text(lowering->question, comparison, &test)))
		return NULL;
	return arena_printf(lowering->question->arena, "%s%s%s %s %s ", test.field,
			    comparison->suffix ? "." : "",
			    comparison->suffix ? comparison->suffix : "", operator_text(test.op),
			    test.operand);
}

static const char *lower(const struct lowering *lowering, const struct condition *condition)
{
	struct arena *arena = lowering->question->arena;

	if (condition->comparison)
		return lower_comparison(lowering, condition->comparison);
	if (!condition->left) {
		error_set(lowering->question->error, ERROR_UNAVAILABLE,
			  "'%s' compares no single value with a constant, as tracefs needs",
			  condition->spelling);
		return NULL;
	}

	const char *left = lower(lowering, condition->left);

	if (!left || !condition->right)
		return !left				    ? NULL
		       : condition->kind == CONDITION_GROUP ? arena_printf(arena, "(%s)", left)
							    : arena_join(arena, "!", left);

	const char *right = lower(lowering, condition->right);

	return right ? arena_printf(arena, "%s%s%s %s", left, ends_with(left, " ") ? "" : " ",
				    condition->kind == CONDITION_BOTH ? "&&" : "||", right)
		     : NULL;
}

bool event_filter_lower(struct question *question, const struct site *site,
			const struct condition *condition, struct event_filter *filter)
{
	struct event_filter own = { 0 };

	own.text = lower(&(struct lowering){ question, site, &own }, condition);
	*filter = own.text ? own : (struct event_filter){ 0 };
	return own.text;
}

bool event_filters_equal(const struct event_filter *a, const struct event_filter *b)
{
	if (!a->text || !b->text || !text_is(a->text, b->text))
		return a->text == b->text;
	for (uint32_t i = 0; i < a->fields.count; i++)
		if (i >= b->fields.count || !fetches_equal(a->fields.at[i], b->fields.at[i]))
			return false;
	return true;
}
