#include "query/syntax/argument.h"

#include "query/syntax/tokens.h"
#include "schema/base/text.h"

/* Reads what a format has in parentheses. */
static bool scan_operand(struct scanner *in, struct argument *argument)
{
	enum format_kind kind = argument->format.kind;

	if (kind == FORMAT_TEXT || kind == FORMAT_BYTES) {
		if (!scan(in, "("))
			return scan_expected(in, "a length in parentheses");
		if (!(argument->length = expression_scan(in)))
			return false;
	} else if ((kind == FORMAT_NAME || kind == FORMAT_FLAGS) && scan(in, "(")) {
		scan_spaced(in, "enum ");
		scan_blanks(in);

		const char *start = in->at;

		if (!scan_identifier(in))
			return scan_expected(in, "an enum, an enumerator or a prefix of macros");
		in->at += file_suffix_length(in->at);
		argument->names = scanned_since(in, start);
		scan(in, "*");
	} else {
		return true;
	}
	scan_blanks(in);
	return scan_required(in, ")");
}

bool argument_parse(const char *word, struct arena *arena, struct argument *argument,
		    struct error *error)
{
	struct scanner in = { "argument", word, word, arena, error };

	*argument = (struct argument){ .kind = ARGUMENT_VALUE };
	if (word[identifier_length(word)] == '=' && word[identifier_length(word) + 1] != '=' &&
	    (argument->name = scan_identifier(&in)))
		in.at++;
	argument->text = in.at;
	if (argument->name && strlen(argument->name) > MAX_ARGUMENT_NAME)
		return fail(error, ERROR_LIMIT,
			    "'%s' is longer than the %d characters of an argument's name",
			    argument->name, MAX_ARGUMENT_NAME);
	if (!(argument->expression = expression_scan(&in)))
		return false;
	argument->user = scan(&in, "@user");
	if (scan(&in, ":") && !(format_scan(&in, &argument->format) && scan_operand(&in, argument)))
		return false;
	argument->user |= scan(&in, "@user");
	if (*in.at)
		return scan_expected(&in, "its end");

	const struct expression *root = expression_root(argument->expression);

	if (expression_is_special(root, "params"))
		argument->kind = ARGUMENT_PARAMS;
	if (expression_is_special(root, "vars"))
		argument->kind = ARGUMENT_VARS;
	return argument->kind == ARGUMENT_VALUE || text_is(word, root->spelling) ||
	       fail(error, ERROR_SYNTAX,
		    "%s stands for several variables and takes no name, member or type",
		    root->spelling);
}

bool arguments_parse(const char *list, struct arena *arena, argument_vec *arguments,
		     struct error *error)
{
	for (const char *end = list;; list = ++end) {
		for (int depth = 0; *end && (depth > 0 || *end != ','); end++) {
			if (strchr("\"'", *end) && word_length(end))
				end += word_length(end) - 1;
			else if (*end == '(')
				depth++;
			else if (*end == ')')
				depth--;
		}
		vec_push(arena, arguments, (struct argument){ 0 });
		if (!argument_parse(
			    text_trimmed(arena, arena_strndup(arena, list, (size_t)(end - list))),
			    arena, vec_last(arguments), error))
			return false;
		if (!*end)
			return true;
	}
}

const struct argument *argument_of_variable(struct arena *arena, const char *name)
{
	struct expression *variable = arena_new(arena, struct expression);
	struct argument *argument = arena_new(arena, struct argument);

	variable->name = variable->spelling = argument->text = name;
	argument->expression = variable;
	return argument;
}
