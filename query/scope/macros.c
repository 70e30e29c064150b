#include "query/scope/macros.h"

#include "query/sites/source.h"
#include "query/store/suggest.h"
#include "schema/base/text.h"

#define HOW_TO_GET_MACROS \
	"install the kernel's headers and run probedex-index again, or give it --headers"

#define NO_MACROS "if it is a macro, the index has none, so " HOW_TO_GET_MACROS

enum { MOST_ACCESSORS_SHOWN = 32 };

/* The indexes are of one kernel, so any that has macros will do. */
static struct store *store_with_macros(const struct question *question)
{
	vec_each (store, &question->indexes->stores)
		if (store_has_macros(*store))
			return *store;
	return NULL;
}

bool macro_constants(struct question *question, const char *prefix, macro_constant_vec *constants)
{
	struct macro_walk walk = { .store = store_with_macros(question), .prefix = prefix };

	*constants = (macro_constant_vec){ 0 };
	if (!walk.store)
		return question_has_index(question) &&
		       fail(question->error, ERROR_NOT_FOUND,
			    "the index has no macros; " HOW_TO_GET_MACROS);
	for (const struct macro *macro; (macro = store_next_macro(&walk));)
		if (macro->kind == MACRO_CONSTANT)
			vec_push(question->arena, constants,
				 (struct macro_constant){ macro->name, macro->value,
							  store_macro_header(walk.store, macro),
							  macro->order,
							  macro->flags & MACRO_ALIAS });
	return true;
}

const struct macro *macro_find(const struct question *question, const char *name)
{
	struct macro_walk walk = { .store = store_with_macros(question), .prefix = name };
	const struct macro *macro = walk.store ? store_next_macro(&walk) : NULL;

	return macro && text_is(macro->name, name) ? macro : NULL;
}

/* Whether a line is #define NAME, with any blanks. */
static bool defines(const char *line, const char *name)
{
	line += strspn(line, BLANKS);
	if (*line++ != '#')
		return false;
	line += strspn(line, BLANKS);
	if (identifier_length(line) != strlen("define") || !starts_with(line, "define"))
		return false;
	line += strlen("define");
	line += strspn(line, BLANKS);
	return identifier_length(line) == strlen(name) && starts_with(line, name);
}

bool macro_applies(struct question *question, const struct site *site, const char *name)
{
	if (!site->body)
		return true;

	struct store *store = site->module->store;
	uint32_t file = store_unit(site->module, site_unit(site))->file, line = 0;
	void *mark = arena_mark(question->arena);
	struct source_text source;

	if (!source_read(question, store, file, &source) && source_is_refused(question, &source))
		return false;
	for (uint32_t i = 0; !line && i < source.lines.count; i++)
		line = defines(source.lines.at[i], name) ? i + 1 : 0;
	arena_rewind(question->arena, mark);
	return !line || fail(question->error, ERROR_AMBIGUOUS,
			     "%s:%u has its own macro %s, so write the value that you mean",
			     store_path_of(store, file), line, name);
}

static bool has_call(const struct expression *node)
{
	return node && (node->kind == EXPRESSION_CALL || has_call(node->left) ||
			has_call(node->right) || has_call(node->third));
}

static const char *accessor_names(struct question *question, struct store *store)
{
	struct macro_walk walk = { .store = store, .prefix = "" };
	string_vec names = { 0 };

	for (const struct macro *macro; (macro = store_next_macro(&walk));)
		if (macro->kind == MACRO_ACCESSOR)
			vec_push(question->arena, &names, macro->name);
	return names.count ? strings_join(question->arena, &names, ", ", MOST_ACCESSORS_SHOWN)
			   : "none";
}

const struct expression *macro_accessor(struct question *question, const char *text,
					const char *name, const char **takes)
{
	struct store *store = store_with_macros(question);
	const struct macro *macro = macro_find(question, name);

	if (text_is(name, "str")) {
		error_set(question->error, ERROR_SYNTAX,
			  "%s: leave out str(), since a pointer to characters is shown as its text",
			  text);
		return NULL;
	}
	if (!macro || macro->kind != MACRO_ACCESSOR) {
		error_set(question->error, ERROR_SYNTAX,
			  "%s calls %s, and a probe runs no function; there are " BUILT_IN_CALLS
			  "; %s%s",
			  text, name,
			  store ? "this kernel's accessors are "
				: "for accessors such as tcp_sk the index needs macros, so ",
			  store ? accessor_names(question, store) : HOW_TO_GET_MACROS);
		return NULL;
	}

	struct scanner in = { "accessor", macro->text, macro->text, question->arena,
			      question->error };
	const struct expression *formula = expression_scan(&in);

	/* An accessor that called another might never end. */
	if (!formula || *in.at || has_call(formula)) {
		error_set(question->error, ERROR_BAD_INDEX,
			  "%s has an accessor %s that cannot be read; install or build it again",
			  store_path(store), name);
		return NULL;
	}
	*takes = macro->takes;
	return formula;
}

static const char *nearest_constants(struct question *question, struct store *store,
				     const char *name)
{
	struct suggestions suggestions = { .arena = question->arena, .wanted = name };
	struct macro_walk walk = { .store = store, .prefix = "" };

	for (const struct macro *macro; (macro = store_next_macro(&walk));)
		if (macro->kind == MACRO_CONSTANT)
			suggestions_consider(&suggestions, "", macro->name);
	return arena_join(question->arena, "; it is no macro of the common headers either",
			  suggestions_text(&suggestions, ", so write its value"));
}

const char *macro_advice(struct question *question, const char *name)
{
	struct store *store = store_with_macros(question);
	const struct macro *macro = macro_find(question, name);

	if (!macro && strpbrk(name, "abcdefghijklmnopqrstuvwxyz"))
		return "";
	if (!macro)
		return store ? nearest_constants(question, store, name) : "; " NO_MACROS;
	switch (macro->kind) {
	case MACRO_CONSTANT:
		return "";
	case MACRO_MEMBER:
		return arena_printf(question->arena, "; it is a macro for %s", macro->text);
	case MACRO_ACCESSOR:
		return arena_printf(question->arena,
				    "; it is an accessor, which takes a struct %s *", macro->takes);
	case MACRO_CONTESTED:
		return "; it is a macro with several definitions, so write the value that you mean";
	default:
		return "; it is a macro, but no integer constant, so write what it stands for";
	}
}

/* Nearly every such macro has its struct's prefix, as sk_state has. */
const char *macro_member_advice(const struct question *question, const char *name)
{
	return !store_with_macros(question) && strchr(name, '_') ? " (" NO_MACROS ")" : "";
}
