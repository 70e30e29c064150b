/*
 *	form := %REGISTER | $NAME | \N | \"TEXT" | @SYMBOL[+N|-N] | @N | +[u]N(form) | -[u]N(form)
 */
#include "query/syntax/kernel_forms.h"

#include <ctype.h>

#include "query/syntax/limits.h"
#include "schema/base/text.h"

bool nesting_check(const struct scanner *scanner, unsigned depth)
{
	return depth <= MAX_NESTING ||
	       fail(scanner->error, ERROR_LIMIT, "%s %s may nest %d deep; simplify it",
		    *scanner->what == 'a' ? "an" : "a", scanner->what, MAX_NESTING);
}

static bool scan_signed(struct scanner *scanner, bool negative, uint64_t most, int64_t *number)
{
	uint64_t magnitude;

	if (!scan_number(scanner, most, &magnitude))
		return false;
	*number = (int64_t)(negative ? -magnitude : magnitude);
	return true;
}

static bool scan_text(struct scanner *scanner, struct expression *form)
{
	const char *start = scanner->at;

	while (isgraph((unsigned char)*scanner->at) && !strchr("\"#:()=;", *scanner->at))
		scanner->at++;
	form->kind = EXPRESSION_IMMEDIATE_TEXT;
	form->name = scanned_since(scanner, start);
	return scan(scanner, "\"") ||
	       scan_expected(scanner,
			     "the closing quote (the kernel takes no blank or #:()=; in text)");
}

static bool scan_symbol(struct scanner *scanner, struct expression *form)
{
	const char *start = scanner->at;

	form->kind = EXPRESSION_AT;
	if (isdigit((unsigned char)*start))
		return scan_signed(scanner, false, UINT64_MAX, &form->number);
	if (!identifier_length(start))
		return scan_expected(scanner, "a symbol");
	scanner->at += strspn(start, IDENTIFIER_CHARACTERS ".");
	form->name = scanned_since(scanner, start);
	if (starts_with(scanner->at, "->") || (!scan(scanner, "+") && !scan(scanner, "-")))
		return true;
	return scan_signed(scanner, scanner->at[-1] == '-', INT32_MAX, &form->number);
}

static bool scan_fetch(struct scanner *scanner, unsigned depth, struct expression *form)
{
	bool negative = scanner->at[-1] == '-';

	form->kind = EXPRESSION_FETCH;
	form->user = scan(scanner, "u");
	return scan_signed(scanner, negative, INT32_MAX, &form->number) &&
	       scan_required(scanner, "(") && nesting_check(scanner, depth + 1) &&
	       (form->left = kernel_form_scan(scanner, depth + 1)) && scan_required(scanner, ")");
}

static bool scan_form(struct scanner *scanner, unsigned depth, struct expression *form)
{
	if (scan(scanner, "+") || scan(scanner, "-"))
		return scan_fetch(scanner, depth, form);
	if (scan(scanner, "%") || scan(scanner, "$")) {
		form->kind = scanner->at[-1] == '%' ? EXPRESSION_REGISTER : EXPRESSION_SPECIAL;
		return (form->name = scan_identifier(scanner)) || scan_expected(scanner, "a name");
	}
	if (scan(scanner, "\\\""))
		return scan_text(scanner, form);
	if (scan(scanner, "\\")) {
		bool negative = scan(scanner, "-");

		form->kind = EXPRESSION_IMMEDIATE;
		return scan_signed(scanner, negative, negative ? INT64_MAX : UINT64_MAX,
				   &form->number);
	}
	return scan(scanner, "@") ? scan_symbol(scanner, form)
				  : scan_expected(scanner, "a variable or a fetch");
}

const struct expression *kernel_form_scan(struct scanner *scanner, unsigned depth)
{
	struct expression *form = arena_new(scanner->arena, struct expression);
	const char *start = scanner->at;

	if (!scan_form(scanner, depth, form))
		return NULL;
	form->spelling = scanned_since(scanner, start);
	return form;
}
