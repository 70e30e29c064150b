#include "query/cli/option_values.h"

#include <ctype.h>
#include <inttypes.h>

#include "query/sites/taking.h"
#include "query/term/errnos.h"
#include "schema/base/text.h"

static bool refuse(const struct given_option *given, const char *wanted)
{
	return fail(given->error, ERROR_USAGE, "--%s takes %s, not '%s'", given->row->name, wanted,
		    given->value);
}

bool take_flag(const struct given_option *given)
{
	*(bool *)given->member = true;
	return true;
}

/* A setting holds for the whole command line, so a second value would replace the first unseen. */
bool take_text(const struct given_option *given)
{
	const char **text = given->member;

	if (*text && !text_is(*text, given->value))
		return fail(given->error, ERROR_USAGE,
			    "--%s is given as both '%s' and '%s'; give it once", given->row->name,
			    *text, given->value);
	*text = given->value;
	return true;
}

bool take_list(const struct given_option *given)
{
	vec_push(given->arena, (string_vec *)given->member, given->value);
	return true;
}

string_vec option_choices(const struct option_row *row, struct arena *arena)
{
	string_vec choices = { 0 };

	for (const char *const *choice = row->choices; choice && *choice; choice++)
		if (**choice)
			vec_push(arena, &choices, *choice);
	return choices;
}

bool take_choice(const struct given_option *given)
{
	for (unsigned i = 0; given->row->choices[i]; i++) {
		if (*given->value && text_is(given->row->choices[i], given->value)) {
			*(unsigned *)given->member = i;
			return true;
		}
	}

	string_vec choices = option_choices(given->row, given->arena);

	return refuse(given, strings_join(given->arena, &choices, " or ", choices.count));
}

static bool parse_positive(const char *text, uint64_t *number)
{
	return parse_number(text, 10, number) && *number && *number <= INT32_MAX;
}

bool take_number(const struct given_option *given)
{
	uint64_t *number = given->member, most = given->row->most;

	if (!parse_positive(given->value, number))
		return refuse(given, "a positive number below 2^31");
	return !most || *number <= most ||
	       refuse(given, arena_printf(given->arena, "up to %" PRIu64, most));
}

bool take_mebibytes(const struct given_option *given)
{
	uint64_t *bytes = given->member;

	if (!parse_positive(given->value, bytes))
		return refuse(given, "a number of MiB, such as 512");
	*bytes <<= 20;
	return true;
}

bool take_seconds(const struct given_option *given)
{
	char *end;
	double seconds = strtod(given->value, &end);

	if (!(seconds >= 1e-6 && seconds < 1e9) || (*end && !text_is(end, "s")))
		return refuse(given, "seconds, such as 10 or 0.5");
	*(uint64_t *)given->member = (uint64_t)(seconds * 1e9);
	return true;
}

bool take_taking(const struct given_option *given)
{
	const struct taking **taking = given->member;

	if (*taking)
		return fail(given->error, ERROR_USAGE, "--taking may be given once");
	*taking = taking_parse(given->value, given->arena, given->error);
	return *taking;
}

bool take_subject(const struct given_option *given)
{
	struct subject subject = given->row->subject;

	subject.text = given->value;
	if (subject.text)
		vec_push(given->arena, &given->options->subjects, subject);
	return true;
}

bool take_errno(const struct given_option *given)
{
	uint64_t error;

	if (!given->value)
		return true;

	const char *typed = text_trimmed(given->arena, given->value);
	char *name = arena_strdup(given->arena, *typed == '-' ? typed + 1 : typed);

	for (char *c = name; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	if (!parse_number(name, 10, &error))
		error = errno_named(name);
	if (!error || error > MAX_ERRNO)
		return fail(
			given->error, ERROR_USAGE,
			"--why takes an error such as EINVAL or 22, not '%s'; put -- before the program",
			given->value);
	given->options->error = (int)error;
	return true;
}

bool take_pids(const struct given_option *given)
{
	u64_vec *pids = &given->options->extent.pids;
	uint32_t before = pids->count;
	uint64_t pid;

	for (char *rest = arena_strdup(given->arena, given->value), *word;
	     (word = strsep(&rest, "," BLANKS));) {
		if (!*word)
			continue;
		if (!parse_positive(word, &pid))
			return refuse(given, "the ids of processes");
		vec_push(given->arena, pids, pid);
	}
	return pids->count > before ||
	       fail(given->error, ERROR_USAGE, "--pid takes the ids of processes, and got none");
}

bool take_reruns(const struct given_option *given)
{
	/* One more run follows an error into notrace code, and one finds its line. */
	enum { DEFAULT_RERUNS = 2 };

	given->options->reruns = DEFAULT_RERUNS;
	return !given->value || take_number(given);
}
