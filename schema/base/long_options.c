#include "schema/base/long_options.h"

#include "schema/base/text.h"

enum { MOST_NAMED = 6 };

/* A word passes if it is a short option, or a long one in full. */
static bool check_spelling(const char *word, const struct option *known, struct arena *arena,
			   struct error *error)
{
	string_vec longer = { 0 };

	if (!starts_with(word, "--"))
		return true;

	const char *name = arena_strndup(arena, word + 2, strcspn(word + 2, "="));

	for (; known->name; known++) {
		if (text_is(known->name, name))
			return true;
		if (*name && starts_with(known->name, name))
			vec_push(arena, &longer, arena_join(arena, "--", known->name));
	}
	if (!longer.count)
		return fail(error, ERROR_USAGE, "unknown option %s", word);
	return fail(error, ERROR_USAGE, "unknown option --%s; spell it out, as %s", name,
		    strings_join(arena, &longer, " or ", MOST_NAMED));
}

/* For a long option that was given a value too many, `optopt` has that option's own code. */
static bool is_unknown_letter(const struct option *known)
{
	for (; known->name; known++)
		if (known->val == optopt)
			return false;
	return optopt != 0;
}

static void explain_refusal(int option, const char *word, const struct option *known,
			    struct arena *arena, struct error *error)
{
	if (option == '?' && is_unknown_letter(known)) {
		error_set(error, ERROR_USAGE, "unknown option -%c", optopt);
		return;
	}
	if (!check_spelling(word, known, arena, error))
		return;
	if (option == ':')
		error_set(error, ERROR_USAGE, "%s needs a value", word);
	else
		error_set(error, ERROR_USAGE, "%.*s takes no value", (int)strcspn(word, "="), word);
}

int options_next(int argc, char *const *argv, const char *letters, const struct option *known,
		 struct arena *arena, struct error *error)
{
	int entry = -1;
	int option = getopt_long(argc, argv, letters, known, &entry);

	if (option == '?' || option == ':') {
		explain_refusal(option, argv[optind - 1], known, arena, error);
		return OPTIONS_FAILED;
	}
	if (entry < 0)
		return option;

	bool has_separate_value = optarg == argv[optind - 1];
	const char *word = has_separate_value ? argv[optind - 2] : argv[optind - 1];

	return check_spelling(word, known, arena, error) ? option : OPTIONS_FAILED;
}
