/*
 * The kernel's filters compare fields of an event with constants, and join such tests. So each
 * comparison in a term gets a field of its own, and its constant is respelled as the kernel sees
 * that field. With port a __be16, `ntohs(port) == 80` becomes the field __where0=+2(%di):u16 and
 * the filter `__where0 == 20480`.
 */
#include "query/kprobe/filter.h"

#include <inttypes.h>

#include "query/term/arithmetic.h"
#include "schema/base/text.h"

/* The kernel has no constant tests, but no thread's id is negative. */
#define ALWAYS "common_pid >= 0"
#define NEVER "common_pid < 0"

struct lowering {
	struct sourcing sourcing;
	struct arena *arena;
	unsigned word_bits;
	struct event_filter *filter;
};

/* Some bits of what a fetch argument reads, extended to 64 by their sign. */
struct operand {
	const struct term *source;
	unsigned shift, bits;
	bool is_signed, swapped;
};

const char *event_filter_field(struct arena *arena, uint32_t number)
{
	return arena_printf(arena, "__where%u", number);
}

static const char *refuse(const struct lowering *lowering)
{
	error_set(lowering->sourcing.question->error, ERROR_UNAVAILABLE,
		  "tracefs can only compare a value as it is stored with a constant");
	return NULL;
}

static const char *add_field(const struct lowering *lowering, const struct fetch_source *source,
			     struct format format)
{
	if (!source)
		return NULL;
	vec_push(lowering->arena, &lowering->filter->fields, (struct fetch){ source, format });
	return event_filter_field(lowering->arena, lowering->filter->fields.count - 1);
}

/* DWARF's own operations have no type, and so no certain width. */
static bool is_operation(const struct term *term, enum opcode code)
{
	return term->kind == TERM_OPERATION && term->number == code && term->type && !term->offset;
}

static bool find_operand(const struct lowering *lowering, const struct term *term,
			 struct operand *operand);

static bool find_converted(const struct lowering *lowering, const struct term *term,
			   struct operand *operand)
{
	struct number_type type = number_type(term->type, 8);

	if (!find_operand(lowering, term_low_bits(term->left, type.bits), operand))
		return false;
	if (type.bits > operand->bits)
		return !operand->is_signed || type.sign == SIGN_SIGNED || type.bits == 64;
	if (operand->swapped && type.bits < operand->bits)
		return false;
	operand->bits = type.bits;
	operand->is_signed = type.sign == SIGN_SIGNED;
	return true;
}

/* A bitfield is read by a shift to the left and then one to the right. */
static bool find_shifted(const struct lowering *lowering, const struct term *term,
			 struct operand *operand)
{
	const struct term *inner = term->left;
	uint64_t width = UINT64_C(8) * term->size, down = (uint64_t)term->right->offset, up = 0;

	while (is_operation(inner, OP_CONVERT) && inner->size == term->size &&
	       is_operation(inner->left, OP_SHL))
		inner = inner->left;
	if (is_operation(inner, OP_SHL) && inner->size == term->size &&
	    term_is_constant(inner->right)) {
		up = (uint64_t)inner->right->offset;
		inner = inner->left;
	}
	if (down >= width || up > down || !find_operand(lowering, inner, operand) ||
	    operand->swapped || width - up > operand->bits)
		return false;
	operand->shift += (unsigned)(down - up);
	operand->bits = (unsigned)(width - down);
	operand->is_signed = term->number == OP_SHRA;
	return operand->is_signed == (number_type(term->type, 8).sign == SIGN_SIGNED);
}

static bool find_operand(const struct lowering *lowering, const struct term *term,
			 struct operand *operand)
{
	bool by_constant = term_is_constant(term->right);

	if (term->kind != TERM_OPERATION) {
		*operand =
			(struct operand){ .source = term,
					  .bits = term->kind == TERM_LOAD ? 8 * term->size
									  : lowering->word_bits };
		return !term->offset && is_width(operand->bits / 8);
	}
	if (is_operation(term, OP_CONVERT))
		return find_converted(lowering, term, operand);
	if (by_constant && (is_operation(term, OP_SHR) || is_operation(term, OP_SHRA)))
		return find_shifted(lowering, term, operand);
	if (!find_operand(lowering, term->left, operand) || operand->bits != 8 * term->size)
		return false;
	if (is_operation(term, OP_SWAP)) {
		operand->swapped = !operand->swapped;
		return true;
	}

	/* A comparison with a network address has a mask, which for one host keeps every bit. */
	return by_constant && is_operation(term, OP_AND) &&
	       !low_bits(~(uint64_t)term->right->offset, operand->bits);
}

/* Gives the name of the field that holds the operand, and how the kernel reads that. Or NULL. */
static const char *field_of(const struct lowering *lowering, struct operand operand,
			    struct format *format)
{
	const struct term *source = operand.source;
	bool in_memory = source->kind == TERM_LOAD;
	unsigned stored = in_memory ? 8 * source->size : lowering->word_bits;

	*format = (struct format){ .kind = operand.is_signed ? FORMAT_SIGNED : FORMAT_UNSIGNED,
				   .bits = (uint8_t)operand.bits };
	if (source->kind == TERM_CONTEXT && !operand.shift && operand.bits >= 32) {
		if (source->number == CONTEXT_PID)
			return "common_pid";
		if (source->number == CONTEXT_CPU)
			return "cpu";
	}
	if (operand.shift || operand.bits % 8 || !is_width(operand.bits / 8) ||
	    (in_memory && operand.bits < stored))
		*format = (struct format){ .kind = FORMAT_BITFIELD,
					   .bits = (uint8_t)stored,
					   .width = (uint8_t)operand.bits,
					   .shift = (uint8_t)operand.shift };
	if (in_memory)
		return add_field(lowering,
				 source_of_memory(&lowering->sourcing, source->left, source->user),
				 *format);
	return add_field(lowering, source_of_term(&lowering->sourcing, source), *format);
}

static const char *spell_test(const struct lowering *lowering, struct operand operand,
			      const char *op, bool orders, uint64_t number)
{
	struct format format;
	const char *field = field_of(lowering, operand, &format);

	if (!field)
		return NULL;

	/* The kernel has no signed bitfields, but their bits are enough to test for equality. */
	if (orders && (operand.swapped || (operand.is_signed && format.kind != FORMAT_SIGNED)))
		return refuse(lowering);
	number = low_bits(number, operand.bits);
	if (operand.swapped)
		number = __builtin_bswap64(number) >> (64 - operand.bits);
	if (format.kind == FORMAT_SIGNED)
		return arena_printf(lowering->arena, "%s %s %" PRId64, field, op,
				    sign_extend(number, operand.bits));
	return arena_printf(lowering->arena, "%s %s %" PRIu64, field, op, number);
}

static const char *lower_comparison(const struct lowering *lowering, const struct term *term)
{
	/* The second spelling of each is for a constant on the left. */
	static const char *const operators[][2] = {
		[OP_EQ] = { "==", "==" }, [OP_NE] = { "!=", "!=" }, [OP_LT] = { "<", ">" },
		[OP_LE] = { "<=", ">=" }, [OP_GT] = { ">", "<" },   [OP_GE] = { ">=", "<=" }
	};
	bool mirrored = term_is_constant(term->left),
	     orders = term->number != OP_EQ && term->number != OP_NE;
	const struct term *constant = mirrored ? term->left : term->right;
	struct number_type type = number_type(term->left->type, 8);
	uint64_t number = (uint64_t)constant->offset, outcome;
	struct operand operand;

	if (!term_is_constant(constant) ||
	    !find_operand(lowering, mirrored ? term->right : term->left, &operand) ||
	    (orders && operand.is_signed && type.sign != SIGN_SIGNED))
		return refuse(lowering);
	if (number == (operand.is_signed ? (uint64_t)sign_extend(number, operand.bits)
					 : low_bits(number, operand.bits)))
		return spell_test(lowering, operand, operators[term->number][mirrored], orders,
				  number);

	/* The constant is out of the operand's range, so each value compares as 0 does. */
	number_operate((uint8_t)term->number, type, mirrored ? number : 0, mirrored ? 0 : number,
		       &outcome);
	return outcome ? ALWAYS : NEVER;
}

static const char *lower_mask(const struct lowering *lowering, const struct term *term)
{
	uint64_t mask = (uint64_t)term->right->offset;
	struct operand operand;

	/* The kernel's own field for the CPU takes no &. */
	if (!find_operand(lowering, term->left, &operand) || operand.source->kind == TERM_CONTEXT)
		return refuse(lowering);
	if (operand.is_signed && mask != low_bits(mask, operand.bits))
		mask |= UINT64_C(1) << (operand.bits - 1);
	return spell_test(lowering, operand, "&", false, mask);
}

static const char *lower_match(const struct lowering *lowering, const struct term *match)
{
	const struct term *subject = match->left;
	const char *text = match->name, *field = "comm";
	char quote = strchr(text, '"') ? '\'' : '"';

	if (match->right || strchr(text, quote) || subject->kind == TERM_TEXT)
		return refuse(lowering);
	if (subject->kind != TERM_COMM) {
		struct format string = { .kind = match->user ? FORMAT_USTRING : FORMAT_STRING };

		field = add_field(lowering, source_of_memory(&lowering->sourcing, subject, false),
				  string);
		if (!match->size)
			lowering->filter->reads_long_text = true;
	}
	if (!field)
		return NULL;

	/* To the kernel, a leading digit makes a glob a number, and a leading ! negates it. */
	if (match->number && isdigit((unsigned char)*text))
		text = arena_printf(lowering->arena, "[%c]%s", *text, text + 1);
	else if (match->number && *text == '!')
		text = arena_join(lowering->arena, "\\", text);

	/* Older kernels look for *TEXT at the end of comm's 16 bytes, but match **TEXT as a glob.
	 */
	if (match->number && subject->kind == TERM_COMM && *text == '*')
		text = arena_join(lowering->arena, "*", text);
	return arena_printf(lowering->arena, "%s %s %c%s%c", field,
			    match->number ? "~" : "==", quote, text, quote);
}

static const char *lower(const struct lowering *lowering, const struct term *term);

/* a && b is the choice a ? b : 0, and a || b is a ? 1 : b. */
static const char *lower_choice(const struct lowering *lowering, const struct term *term)
{
	const struct term *yes = term->right->left, *no = term->right->right;
	bool both = term_is_constant(no) && !no->offset;

	if (!both && !(term_is_constant(yes) && yes->offset))
		return refuse(lowering);

	const char *left = lower(lowering, term->left);
	const char *right = left ? lower(lowering, both ? yes : no) : NULL;

	return right ? arena_printf(lowering->arena, "(%s %s %s)", left, both ? "&&" : "||", right)
		     : NULL;
}

/* Gives the test that the term is not 0, or NULL. */
static const char *lower(const struct lowering *lowering, const struct term *term)
{
	bool with_zero = term_is_constant(term->right) && !term->right->offset;
	struct operand operand;

	if (term_is_constant(term))
		return term->offset ? ALWAYS : NEVER;
	if (term->kind == TERM_MATCH && !term->offset)
		return lower_match(lowering, term);
	if (is_operation(term, OP_CONVERT) && term->left->kind == TERM_MATCH)
		return lower(lowering, term->left);
	if (is_operation(term, OP_BRA))
		return lower_choice(lowering, term);
	if (is_operation(term, OP_AND) && term_is_constant(term->right))
		return lower_mask(lowering, term);
	if (is_operation(term, OP_NE) && with_zero)
		return lower(lowering, term->left);
	if (is_operation(term, OP_EQ) && with_zero) {
		const char *inner = lower(lowering, term->left);

		return inner ? arena_printf(lowering->arena, "!(%s)", inner) : NULL;
	}
	if (opcode_compares(term->number) && is_operation(term, (enum opcode)term->number))
		return lower_comparison(lowering, term);
	return find_operand(lowering, term, &operand)
		       ? spell_test(lowering, operand, "!=", false, 0)
		       : refuse(lowering);
}

bool event_filter_lower(struct question *question, const struct site *site,
			const struct term *truth, struct event_filter *filter)
{
	struct lowering lowering = { { question, site, "a value that it compares" },
				     question->arena,
				     8 * question->indexes->word,
				     filter };

	*filter = (struct event_filter){ 0 };
	filter->text = lower(&lowering, truth);
	return filter->text != NULL;
}
