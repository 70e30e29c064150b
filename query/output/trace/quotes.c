#include "query/output/trace/quotes.h"

#include "query/output/values.h"

#define INDENT "    "

enum { WIDTH = 92, MOST_LINES = 4, MOST_VARIABLES = 8 };

/* A token to print, which may be marked. */
struct piece {
	struct token token;
	bool marked;
};

typedef VEC(struct piece) piece_vec;

static void add_tokens(piece_vec *pieces, const struct token *first, const struct token *end,
		       struct tokens held, struct arena *arena)
{
	for (const struct token *token = first; token < end; token++)
		vec_push(arena, pieces,
			 (struct piece){ *token, held.count && token >= held.at &&
							 token < held.at + held.count });
}

static void add_word(piece_vec *pieces, const char *text, struct arena *arena)
{
	vec_push(arena, pieces, (struct piece){ { .text = text, .spaced = true }, false });
}

static bool has_blank_before(const piece_vec *pieces, const struct piece *piece)
{
	return piece != pieces->at && piece->token.spaced && !text_is(piece[-1].token.text, "(");
}

static size_t width_of(const piece_vec *pieces)
{
	size_t width = 0;

	vec_each (piece, pieces)
		width += strlen(piece->token.text) + (has_blank_before(pieces, piece) ? 1 : 0);
	return width;
}

/* Gives a condition from one of its parts on, up to the end of the part that held. */
static piece_vec shortened(const struct quote *quote, uint32_t first, const char *joint,
			   struct arena *arena)
{
	struct tokens whole = quote->branch->text, condition = quote->branch->condition.text;
	uint32_t end = 0;
	piece_vec pieces = { 0 };

	while (end < condition.count && condition.at + end < quote->held.at + quote->held.count)
		end = tokens_find(condition, end + 1, joint);
	add_tokens(&pieces, whole.at, condition.at, quote->held, arena);
	if (first)
		add_word(&pieces, "...", arena);
	add_tokens(&pieces, condition.at + first, condition.at + end, quote->held, arena);
	if (end < condition.count) {
		add_word(&pieces, joint, arena);
		add_word(&pieces, "...", arena);
	}
	add_tokens(&pieces, condition.at + condition.count, whole.at + whole.count, quote->held,
		   arena);
	return pieces;
}

/* A condition that is too long for a line loses the parts after that which held, and then those
 * before. */
static piece_vec pieces_of_branch(const struct quote *quote, struct arena *arena)
{
	const struct statement *branch = quote->branch;
	const struct clause *condition = &branch->condition;
	const char *joint = condition->kind == CLAUSE_ANY ? "||" : "&&";
	piece_vec pieces = { 0 };

	add_tokens(&pieces, branch->text.at, branch->text.at + branch->text.count, quote->held,
		   arena);
	if (!quote->held.count || condition->kind == CLAUSE_NOT)
		return pieces;
	for (uint32_t first = 0;
	     width_of(&pieces) > WIDTH && condition->text.at + first <= quote->held.at;
	     first = tokens_find(condition->text, first ? first + 1 : 0, joint))
		pieces = shortened(quote, first, joint, arena);
	return pieces;
}

/* Prints some pieces from `first` on, as far as they fit on a line. Gives the next. */
static uint32_t print_row(FILE *out, const piece_vec *pieces, uint32_t first, struct arena *arena)
{
	const char *text = first ? INDENT : "", *marks = text;
	uint32_t next = first;

	for (; next < pieces->count; next++) {
		const struct piece *piece = &pieces->at[next];
		bool has_blank = next > first && has_blank_before(pieces, piece);
		const char *word = arena_join(arena, has_blank ? " " : "", piece->token.text);

		if (has_blank && strlen(text) + strlen(word) > WIDTH)
			break;

		char *mark =
			memset(arena_strdup(arena, word), piece->marked ? '^' : ' ', strlen(word));

		if (has_blank && !piece[-1].marked)
			*mark = ' ';
		text = arena_join(arena, text, word);
		marks = arena_join(arena, marks, mark);
	}
	print_line(out, INDENT "%s", text);
	if (strchr(marks, '^'))
		print_line(out, INDENT "%.*s", (int)(strrchr(marks, '^') + 1 - marks), marks);
	return next;
}

static void print_pieces(FILE *out, const piece_vec *pieces, struct arena *arena)
{
	uint32_t next = 0;

	for (unsigned row = 0; row < MOST_LINES && next < pieces->count; row++)
		next = print_row(out, pieces, next, arena);
	if (next < pieces->count)
		print_line(out, INDENT INDENT "...");
}

static bool is_among_pieces(const piece_vec *pieces, const char *name, struct arena *arena)
{
	VEC(struct token) tokens = { 0 };

	vec_each (piece, pieces)
		vec_push(arena, &tokens, piece->token);
	return strstr(tokens_text((struct tokens){ tokens.at, tokens.count }, arena), name);
}

static void print_values(FILE *out, const datum_vec *values, struct arena *arena)
{
	vec_each (value, values) {
		struct datum named = datum_as_error(value, arena);

		fputs(value == values->at ? INDENT : ", ", out);
		print_name(out, value->name);
		fputs(" = ", out);
		print_datum(out, &named);
	}
	if (values->count)
		putc('\n', out);
}

static void print_operands(FILE *out, const struct quote *quote, const piece_vec *pieces,
			   struct arena *arena)
{
	datum_vec values = { 0 };

	vec_each (operand, &quote->operands)
		if (is_among_pieces(pieces, operand->name, arena))
			vec_push(arena, &values, *operand);
	print_values(out, &values, arena);
}

/* Numbers say more than addresses do, so they come first. */
static void print_variables(FILE *out, const struct step *step, struct arena *arena)
{
	datum_vec values = { 0 };

	for (int pass = 0; pass < 2; pass++)
		vec_each (value, &step->values)
			if (value->kind != DATUM_RECORD && value->kind != DATUM_LIST &&
			    datum_is_known(value) && (value->kind == DATUM_HEX) == (pass == 1) &&
			    values.count < MOST_VARIABLES)
				vec_push(arena, &values, *value);
	print_values(out, &values, arena);
}

static void print_branch(FILE *out, const struct quote *quote, struct arena *arena)
{
	piece_vec pieces = pieces_of_branch(quote, arena);

	if (quote->branch->kind == STATEMENT_SWITCH)
		add_word(&pieces,
			 quote->label.count ? tokens_text(quote->label, arena) : "/* no case */",
			 arena);
	else if (quote->branch->kind == STATEMENT_LOOP)
		add_word(&pieces, quote->outcome ? "/* in a round */" : "/* ran to its end */",
			 arena);
	else if (!quote->outcome)
		add_word(&pieces, "/* false */", arena);
	print_pieces(out, &pieces, arena);
	print_operands(out, quote, &pieces, arena);
}

/* `return -EINVAL;` under an `if` adds nothing, but a macro's message does. */
static bool source_tells_more(const struct quote *quote)
{
	return !quote->branch || quote->source_follows || quote->branch->kind == STATEMENT_SWITCH ||
	       (tokens_have(quote->source->text, ",") && quote->source->kind == STATEMENT_RETURN);
}

void quote_print(FILE *out, const struct quote *quote, struct arena *arena)
{
	if (quote->branch)
		print_branch(out, quote, arena);
	if (quote->source && source_tells_more(quote)) {
		piece_vec pieces = { 0 };

		add_tokens(&pieces, quote->source->text.at,
			   quote->source->text.at + quote->source->text.count, (struct tokens){ 0 },
			   arena);
		print_pieces(out, &pieces, arena);
		if (!quote->branch)
			print_operands(out, quote, &pieces, arena);
	}
	if (quote->line_text && *quote->line_text)
		print_line(out, INDENT "%s", quote->line_text);
	if (quote->is_inferred)
		print_variables(out, quote->step, arena);
}
