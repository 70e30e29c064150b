/*
 * No C is interpreted here. The preprocessor lists the macros and expands each one. An expansion
 * that is a path of members is kept as text, and the compiler is asked the value of any other.
 */
#include "indexer/macros/macros.h"

#include "indexer/macros/accessors.h"
#include "indexer/macros/trials.h"
#include "schema/base/text.h"

#define NO_TRIAL UINT32_MAX

struct candidate {
	const struct definition *definition;
	const char *expansion;
	uint32_t trial;
};

struct reading {
	struct arena *arena;
	struct compiler compiler;
	struct definitions definitions;
	VEC(struct candidate) candidates;
	macro_vec guesses; /* of accessors */
	trial_vec trials;  /* first those of the guesses */
};

static bool is_identifier(const char *text)
{
	return *text && !text[identifier_length(text)];
}

/* Such as a, a.b and a.b[0]. */
static bool is_member_path(const char *text)
{
	for (size_t length; (length = identifier_length(text)); text++) {
		text += length;
		while (*text == '[' && (length = strspn(text + 1, DIGITS)) &&
		       text[1 + length] == ']')
			text += length + 2;
		if (*text != '.')
			return !*text;
	}
	return false;
}

/* Without the build's seed, a compiler lays out some structs in another way. */
static bool depends_on_seed(const struct definitions *definitions, const char *text)
{
	return (definition_named(definitions, "CONFIG_RANDSTRUCT") ||
		definition_named(definitions, "CONFIG_GCC_PLUGIN_RANDSTRUCT")) &&
	       (strstr(text, "sizeof") || strstr(text, "offsetof"));
}

/* A lone name is a constant only as an enumerator, and GCC takes long over each unknown one. */
static bool may_be_enumerator(const struct definitions *definitions, const char *text)
{
	const struct definition *macro = definition_named(definitions, text);

	return is_identifier(text) && strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
	       !(macro && *macro->rest == '(');
}

static bool is_worth_a_trial(const struct definitions *definitions, const char *text)
{
	return *text && !strchr("\"{", *text) && !strstr(text, "({") &&
	       !starts_with(text, "__attribute__") &&
	       (may_be_enumerator(definitions, text) || !is_member_path(text)) &&
	       text_is_balanced(text) && !depends_on_seed(definitions, text);
}

static bool expand_candidates(struct reading *reading, struct error *error)
{
	string_vec texts = { 0 };

	vec_each (each, &reading->definitions.all) {
		const struct definition *definition = *each;

		if (definition->header && definition->rest && definition->rest[0] == ' ' &&
		    definition->rest[1] && text_is_balanced(definition->rest)) {
			vec_push(reading->arena, &reading->candidates,
				 (struct candidate){ .definition = definition });
			vec_push(reading->arena, &texts, definition->name);
		}
	}
	reading->guesses = accessor_guesses(reading->arena);
	vec_each (guess, &reading->guesses)
		vec_push(reading->arena, &texts, accessor_claim(guess, reading->arena));
	if (!definitions_expand(&reading->compiler, &reading->definitions, &texts, error))
		return false;

	const char **text = texts.at;

	vec_each (candidate, &reading->candidates)
		candidate->expansion = *text++;
	vec_each (guess, &reading->guesses) {
		vec_push(reading->arena, &reading->trials,
			 (struct trial){ .text = text_is_balanced(*text) ? *text : "0",
					 .takes = guess->takes });
		text++;
	}
	return true;
}

/* Thousands of macros are just 1, so those with one expansion share a trial. */
static void plan_trials(struct reading *reading)
{
	g_autoptr(GHashTable) first_with = g_hash_table_new(g_str_hash, g_str_equal);

	vec_each (candidate, &reading->candidates) {
		const char *text = candidate->expansion;
		const struct candidate *first = g_hash_table_lookup(first_with, text);

		candidate->trial = first ? first->trial : NO_TRIAL;
		if (first || !is_worth_a_trial(&reading->definitions, text))
			continue;
		g_hash_table_insert(first_with, (char *)text, candidate);
		candidate->trial = reading->trials.count;
		vec_push(reading->arena, &reading->trials, (struct trial){ .text = text });
	}
}

static uint32_t header_number(struct arena *arena, string_vec *headers, const char *header)
{
	for (uint32_t i = headers->count; i--;)
		if (text_is(headers->at[i], header))
			return i;
	vec_push(arena, headers, header);
	return headers->count - 1;
}

static bool is_alias(const struct definitions *definitions, const struct definition *definition)
{
	const struct definition *other = definition_named(definitions, definition->rest + 1);

	return other && other != definition;
}

static struct macro macro_of(const struct reading *reading, const struct candidate *candidate,
			     string_vec *headers)
{
	const struct definition *definition = candidate->definition;
	const struct trial *trial =
		candidate->trial == NO_TRIAL ? NULL : &reading->trials.at[candidate->trial];
	struct macro macro = { .name = definition->name, .text = candidate->expansion };

	if (definition->contested) {
		macro.kind = MACRO_CONTESTED;
	} else if (trial && trial->passed) {
		macro.kind = MACRO_CONSTANT;
		macro.value = trial->value;
		macro.size = trial->size;
		macro.flags = (trial->is_signed ? MACRO_SIGNED : 0) |
			      (is_alias(&reading->definitions, definition) ? MACRO_ALIAS : 0);
		macro.header = header_number(reading->arena, headers, definition->header);
		macro.order = (uint32_t)(candidate - reading->candidates.at);
	} else if (is_member_path(macro.text) && !text_is(macro.text, macro.name)) {
		macro.kind = MACRO_MEMBER;
	}
	return macro;
}

static bool has_name(const macro_vec *macros, const char *name)
{
	vec_each (macro, macros)
		if (text_is(macro->name, name))
			return true;
	return false;
}

static void add_accessors(const struct reading *reading, macro_vec *macros)
{
	for (uint32_t i = 0; i < reading->guesses.count; i++) {
		const struct macro *guess = &reading->guesses.at[i];

		if (reading->trials.at[i].passed && !has_name(macros, guess->name))
			vec_push(reading->arena, macros, *guess);
	}
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct macro *)a)->name, ((const struct macro *)b)->name);
}

static void reading_end(struct reading *reading)
{
	definitions_free(&reading->definitions);
	compiler_close(&reading->compiler);
}

bool macros_read(const struct headers *headers, const struct arch *arch, struct arena *arena,
		 struct macro_table *table, struct error *error)
{
	struct reading reading = { .arena = arena };
	DEFER(reading_end, &reading);

	*table = (struct macro_table){ 0 };
	if (!compiler_open(&reading.compiler, headers, arch, arena, error) ||
	    !definitions_read(&reading.compiler, &reading.definitions, error))
		return false;

	/* Clang would stop at 20 errors, and GCC would spend its time on quoting them. */
	vec_push(arena, &reading.compiler.command,
		 definition_named(&reading.definitions, "__clang__")
			 ? "-ferror-limit=0"
			 : "-fno-diagnostics-show-caret");
	if (!expand_candidates(&reading, error))
		return false;
	plan_trials(&reading);
	if (!trials_run(&reading.compiler, &reading.definitions, &reading.trials, error))
		return false;
	vec_each (candidate, &reading.candidates) {
		struct macro macro = macro_of(&reading, candidate, &table->headers);

		if (!has_name(&reading.guesses, macro.name))
			vec_push(arena, &table->macros, macro);
	}
	add_accessors(&reading, &table->macros);
	vec_sort(&table->macros, compare_names);
	return true;
}
