#include "query/flow/errors.h"

#include <errno.h>

#include "query/term/errnos.h"

/* These give their argument, in another type. */
#define CONVERTERS \
	"ERR_PTR PTR_ERR ERR_CAST PTR_ERR_OR_ZERO IOMEM_ERR_PTR ERR_PTR_PCPU PTR_ERR_PCPU likely unlikely no_free_ptr"

/* These give one of their arguments. */
#define CHOOSERS "min max min_t max_t"

#define LOADERS "READ_ONCE xchg cmpxchg data_race atomic_read smp_load_acquire rcu_dereference"

enum { DEEPEST = 32 };

struct builder {
	const struct function_text *text;
	const string_vec *relays;
	struct error_flow *flow;
	struct arena *arena;
	bool overflowed;

	/* The assignment that is being read: */
	uint32_t statement;
	struct assignment assignment;
	unsigned depth;
};

/* Gives 0 for what is no error's name. */
static uint64_t error_named(const char *name)
{
	static const struct {
		const char *name;
		int number;
	} aliases[] = { { "EWOULDBLOCK", EAGAIN },
			{ "EDEADLOCK", EDEADLK },
			{ "EFSCORRUPTED", EUCLEAN },
			{ "EFSBADCRC", EBADMSG },
			{ "ENOATTR", ENODATA } };

	if (*name != 'E')
		return 0;
	for (size_t i = 0; i < COUNT_OF(aliases); i++)
		if (text_is(name, aliases[i].name))
			return (uint64_t)aliases[i].number;
	return errno_named(name);
}

bool tokens_name_error(struct tokens tokens, int error)
{
	vec_each (token, &tokens)
		if (error_named(token->text) == (uint64_t)error)
			return true;
	return false;
}

static struct tokens unconverted(struct tokens text)
{
	for (text = tokens_bare(text);
	     token_is_among(text, 0, CONVERTERS) && tokens_arguments(text).count;)
		text = tokens_bare(tokens_arguments(text));
	return text;
}

static bool read_constant(struct tokens text, int64_t *number)
{
	text = unconverted(text);

	bool negative = token_is(text, 0, "-");
	const char *word = token_at(text, negative ? 1 : 0);
	uint64_t magnitude = error_named(word);

	if (text.count != (negative ? 2 : 1) ||
	    (!magnitude && !text_is(word, "NULL") && !parse_number(word, 0, &magnitude)) ||
	    magnitude > INT64_MAX)
		return false;
	*number = negative ? -(int64_t)magnitude : (int64_t)magnitude;
	return true;
}

/* Whether the token at a position names a variable, and no member. */
static bool is_variable_at(struct tokens text, uint32_t position)
{
	return token_is_name(text, position) && !token_is_among(text, position - 1, "-> .");
}

/* Gives the position of the operator that assigns to the variable at a position, or 0. */
static uint32_t assigner_of(struct tokens text, uint32_t position)
{
	uint32_t start = position, after = position + 1;

	while (token_is(text, start - 1, "*"))
		start--;
	if (token_is(text, after, "__free"))
		after = tokens_skip(text, after + 1);
	if (!is_variable_at(text, position) || !token_is_among(text, after, "= |="))
		return 0;

	/* Stars follow a type or a comma in a declaration, and else they store through it. */
	if (start < position && !token_is_name(text, start - 1) && !token_is(text, start - 1, ","))
		return 0;
	return after;
}

static bool gives_address(struct tokens text, uint32_t position)
{
	return token_is(text, position - 1, "&") && token_is_among(text, position - 2, "( ,") &&
	       token_is_among(text, position + 1, ") ,");
}

static bool is_local(const struct function_text *text, const char *name)
{
	for (uint32_t i = 0; i < text->body.count; i++)
		if (token_is(text->body, i, name) &&
		    (assigner_of(text->body, i) || gives_address(text->body, i)))
			return true;
	return tokens_have(text->header, name);
}

static void add_source(struct builder *builder, enum error_source_kind kind, struct tokens text,
		       const struct guard *guard)
{
	struct error_flow *flow = builder->flow;
	bool is_named =
		kind != FROM_MEMORY && tokens_skip(text, 1) == text.count && token_is(text, 1, "(");
	uint32_t number = 0;

	while (number < flow->sources.count && (flow->sources.at[number].text.at != text.at ||
						flow->sources.at[number].kind != kind))
		number++;
	if (number == flow->sources.count)
		vec_push(builder->arena, &flow->sources,
			 (struct error_source){ kind, builder->statement, text,
						is_named ? text.at->text : "",
						.is_guarded = guard });
	vec_push(builder->arena, &builder->assignment.alternatives,
		 (struct alternative){ false, number, guard });
}

static uint32_t carrier_named(const struct error_flow *flow, const char *name)
{
	uint32_t number = 0;

	while (number < flow->carriers.count && !text_is(flow->carriers.at[number], name))
		number++;
	return number;
}

static void add_variable(struct builder *builder, const char *name, const struct guard *guard)
{
	uint32_t number = carrier_named(builder->flow, name);

	if (number == MOST_CARRIERS) {
		builder->overflowed = true;
		return;
	}
	if (number == builder->flow->carriers.count)
		vec_push(builder->arena, &builder->flow->carriers, name);
	vec_push(builder->arena, &builder->assignment.alternatives,
		 (struct alternative){ true, number, guard });
}

static void add_alternatives(struct builder *builder, struct tokens text,
			     const struct guard *guard);

/* Adds each operand of an operator, or with "," each argument. */
static void add_each(struct builder *builder, struct tokens text, const char *separator,
		     const struct guard *guard)
{
	for (uint32_t first = 0, end; first < text.count; first = end + 1) {
		end = tokens_find(text, first, separator);
		add_alternatives(builder, tokens_between(text, first, end), guard);
	}
}

static void add_choice(struct builder *builder, struct tokens text, uint32_t mark,
		       const struct guard *outer)
{
	struct tokens test = tokens_between(text, 0, mark);
	struct guard *guards = arena_array(builder->arena, struct guard, 2);
	uint32_t colon = mark;

	for (unsigned open = 1; open && colon < text.count;) {
		colon = tokens_find(text, colon + 1, "? :");
		open = token_is(text, colon, "?") ? open + 1 : open - 1;
	}
	guards[0] = (struct guard){ clause_parse(test, builder->arena), true, outer };
	guards[1] = (struct guard){ guards[0].condition, false, outer };
	if (colon == mark + 1)
		add_alternatives(builder, test, outer);
	else
		add_alternatives(builder, tokens_between(text, mark + 1, colon), &guards[0]);
	add_alternatives(builder, tokens_from(text, colon + 1), &guards[1]);
}

static bool is_relay(const struct builder *builder, struct tokens call)
{
	vec_each (name, builder->relays)
		if (token_is(call, 0, *name))
			return true;
	return false;
}

static void add_operand(struct builder *builder, struct tokens text, const struct guard *guard)
{
	const char *first = text.at->text;
	bool is_call = token_is(text, text.count - 1, ")");

	if (text.count == 1) {
		if (token_is_name(text, 0) && is_local(builder->text, first))
			add_variable(builder, first, guard);
		else if (error_named(first) == (uint64_t)builder->flow->error)
			add_source(builder, FROM_CONSTANT, text, guard);
		else if (token_is_name(text, 0) && strpbrk(first, "abcdefghijklmnopqrstuvwxyz") &&
			 !token_is_among(text, 0, "true false current"))
			add_source(builder, FROM_MEMORY, text, guard);
	} else if (is_call && token_is_among(text, 0, CHOOSERS)) {
		add_each(builder, tokens_arguments(text), ",", guard);
	} else if (is_call && !token_is(text, 0, "*") &&
		   !(token_is_among(text, 0, LOADERS) && tokens_arguments(text).count)) {
		add_source(builder, FROM_CALL, text, guard);
		if (is_relay(builder, text))
			add_each(builder, tokens_arguments(text), ",", guard);
	} else {
		add_source(builder, FROM_MEMORY, text, guard);
	}
}

/* Adds what an expression can give, as far as that can be the error. Signs do not count. */
static void add_alternatives(struct builder *builder, struct tokens text, const struct guard *guard)
{
	int64_t number;

	text = unconverted(text);
	if (!text.count || builder->depth == DEEPEST)
		return;

	uint32_t sequel = tokens_find(text, 0, ", ="), mark = tokens_find(text, 0, "?");
	bool computes = tokens_find(text, tokens_skip(text, 0),
				    "&& || == != < > <= >= + - * / % << >> & ^") < text.count;

	builder->depth++;
	if (sequel < mark) {
		add_alternatives(builder, tokens_from(text, sequel + 1), guard);
	} else if (mark < text.count) {
		add_choice(builder, text, mark, guard);
	} else if (read_constant(text, &number)) {
		if (number == -builder->flow->error ||
		    tokens_name_error(text, builder->flow->error))
			add_source(builder, FROM_CONSTANT, text, guard);
	} else if (tokens_find(text, 0, "|") < text.count) {
		add_each(builder, text, "|", guard);
	} else if (token_is(text, 0, "-")) {
		add_alternatives(builder, tokens_from(text, 1), guard);
	} else if (!computes && !token_is_among(text, 0, "! & ~ { sizeof")) {
		add_operand(builder, text, guard);
	}
	builder->depth--;
}

static void begin_assignment(struct builder *builder, uint32_t statement, uint32_t target,
			     bool optional)
{
	builder->statement = statement;
	builder->assignment = (struct assignment){ .target = target, .optional = optional };
}

static void end_assignment(struct builder *builder)
{
	vec_push(builder->arena, &builder->flow->assignments[builder->statement],
		 builder->assignment);
}

/* Gives the innermost call that a position is among the arguments of. */
static struct tokens call_around(struct tokens text, uint32_t position)
{
	uint32_t open = position;

	while (open && !(token_is(text, open, "(") && tokens_skip(text, open) > position))
		open--;
	return tokens_between(text, open ? open - 1 : 0, tokens_skip(text, open));
}

static void add_assignments(struct builder *builder, uint32_t statement, uint32_t carrier)
{
	struct tokens text = builder->flow->statements->at[statement].expression;

	for (uint32_t i = 0; i < text.count; i++) {
		if (!token_is(text, i, builder->flow->carriers.at[carrier]))
			continue;

		uint32_t assigner = assigner_of(text, i);

		if (assigner) {
			begin_assignment(
				builder, statement, carrier,
				!token_is(text, assigner, "=") ||
					tokens_have(tokens_between(text, 0, i), "&& || {"));
			add_alternatives(builder,
					 tokens_between(text, assigner + 1,
							tokens_find(text, assigner + 1, ", ; )")),
					 NULL);
			end_assignment(builder);
		} else if (gives_address(text, i)) {
			begin_assignment(builder, statement, carrier, true);
			add_source(builder, FROM_WRITER, call_around(text, i), NULL);
			end_assignment(builder);
		}
	}
}

static bool is_tested_for_error(struct tokens body, const char *name)
{
	for (uint32_t i = 0; i < body.count; i++)
		if (starts_with(body.at[i].text, "IS_ERR") && token_is(body, i + 2, name))
			return true;
	return false;
}

/* A function that returns a count or a pointer that it was given does not expect an error in that.
 */
static void add_parameter(struct builder *builder, uint32_t carrier)
{
	const char *name = builder->flow->carriers.at[carrier];
	struct tokens header = builder->text->header;

	if (!name_is_of_error(name) && !is_tested_for_error(builder->text->body, name))
		return;
	for (uint32_t i = 0; i < header.count; i++) {
		if (token_is(header, i, name)) {
			begin_assignment(builder, 0, carrier, false);
			add_source(builder, FROM_PARAMETER, tokens_between(header, i, i + 1), NULL);
			end_assignment(builder);
			return;
		}
	}
}

bool error_flow_make(const struct function_text *text, const statement_vec *statements, int error,
		     const string_vec *relays, struct arena *arena, struct error_flow *flow)
{
	struct builder builder = { .text = text, .relays = relays, .flow = flow, .arena = arena };

	*flow = (struct error_flow){ .error = error,
				     .statements = statements,
				     .assignments = arena_array(arena, assignment_vec,
								statements->count) };
	for (uint32_t i = 0; i < statements->count; i++) {
		if (statements->at[i].kind != STATEMENT_RETURN)
			continue;
		begin_assignment(&builder, i, RESULT_CARRIER, false);
		add_alternatives(&builder, statements->at[i].expression, NULL);
		end_assignment(&builder);
	}

	/* Reading one variable's assignments may add others. */
	for (uint32_t carrier = 0; carrier < flow->carriers.count; carrier++) {
		add_parameter(&builder, carrier);
		for (uint32_t i = 0; i < statements->count; i++)
			if (statements->at[i].kind != STATEMENT_RETURN)
				add_assignments(&builder, i, carrier);
	}
	return !builder.overflowed;
}

/* Whether an expression is one of a set of variables, or an assignment to one. */
static bool is_carrier(const struct error_flow *flow, uint32_t carriers, struct tokens text)
{
	text = unconverted(text);

	uint32_t number = carrier_named(flow, token_at(text, 0));

	return (text.count == 1 || token_is(text, 1, "=")) && number < flow->carriers.count &&
	       carriers >> number & 1;
}

enum truth error_flow_truth(const struct error_flow *flow, uint32_t carriers, struct tokens leaf)
{
	uint32_t middle = tokens_find(leaf, 0, "== != < > <= >=");
	int64_t other, own = -flow->error;

	if (token_is_among(leaf, 0, "IS_ERR IS_ERR_OR_NULL IS_ERR_VALUE") && middle == leaf.count)
		leaf = tokens_arguments(leaf);
	if (is_carrier(flow, carriers, leaf))
		return TRUTH_TRUE;
	if (!is_carrier(flow, carriers, tokens_between(leaf, 0, middle)) ||
	    !read_constant(tokens_from(leaf, middle + 1), &other))
		return TRUTH_UNKNOWN;
	if (own == other)
		return truth_of(token_is_among(leaf, middle, "== <= >="));
	return truth_of(token_is_among(leaf, middle, own < other ? "!= < <=" : "!= > >="));
}
