#include "query/scope/prefixes.h"

#include "query/syntax/name_filter.h"
#include "schema/base/text.h"

/* A header that gives other names to no more than so many values is meant only if it is named. */
enum { MOST_OF_A_MINOR_HEADER = 3 };

/* The constants of one header, or of the headers that are one interface. */
struct group {
	const char *header;
	macro_constant_vec constants;
	uint32_t single_bits;
};

typedef VEC(struct group) group_vec;

const struct macro_constant *constant_named(const macro_constant_vec *constants, const char *name)
{
	vec_each (constant, constants)
		if (name && text_is(constant->name, name))
			return constant;
	return NULL;
}

bool names_no_value(const char *name)
{
	static const char *const words[] = { "*MASK",	"*_SHIFT", "*_BIT", "*_BITS", "*_BIT_*",
					     "*_TABLE", "*_BAD",   "*_MAX", "*_LAST" };

	return ANY_GLOB_MATCHES(words, name);
}

#define AFTER_STEM "-.0123456789"

/* An interface for users is spread over headers of one stem, such as mman.h and mman-common.h. */
static bool are_one_interface(const char *first, const char *second)
{
	if (!starts_with(first, "uapi/") || !starts_with(second, "uapi/"))
		return text_is(first, second);

	const char *a = path_base(first), *b = path_base(second);
	size_t stem = strcspn(a, AFTER_STEM);

	return stem == strcspn(b, AFTER_STEM) && strncmp(a, b, stem) == 0;
}

static struct group *group_of(struct arena *arena, group_vec *groups, const char *header)
{
	vec_each (group, groups)
		if (are_one_interface(group->header, header))
			return group;
	vec_push(arena, groups, (struct group){ .header = header });
	return vec_last(groups);
}

static group_vec group_by_header(struct arena *arena, const macro_constant_vec *constants)
{
	group_vec groups = { 0 };

	vec_each (constant, constants) {
		if (names_no_value(constant->name))
			continue;

		struct group *group = group_of(arena, &groups, constant->header);

		vec_push(arena, &group->constants, *constant);
		if (__builtin_popcountll(constant->value) == 1)
			group->single_bits++;
	}
	return groups;
}

static bool holds_flags(const struct group *group)
{
	return 2 * group->single_bits >= group->constants.count;
}

/* Keeps the groups of flags, or the others, unless that would leave none. */
static void keep_suitable(group_vec *groups, bool of_flags)
{
	uint32_t kept = 0;

	vec_each (group, groups)
		if (holds_flags(group) == of_flags)
			groups->at[kept++] = *group;
	if (kept)
		groups->count = kept;
}

static uint32_t values_in_common(const struct group *first, const struct group *second)
{
	uint32_t count = 0;

	vec_each (a, &first->constants) {
		vec_each (b, &second->constants) {
			if (a->value == b->value) {
				count++;
				break;
			}
		}
	}
	return count;
}

static bool is_rival(const struct group *group, const struct group *largest)
{
	return values_in_common(group, largest) > MOST_OF_A_MINOR_HEADER ||
	       2 * group->constants.count > largest->constants.count;
}

static int compare_sizes(const void *first, const void *second)
{
	const struct group *a = first, *b = second;

	if (a->constants.count != b->constants.count)
		return ORDER(b->constants.count, a->constants.count);
	return strcmp(a->header, b->header);
}

/* A macro stands for those that start as it does, up to its last underscore. */
static const char *example_of(const struct group *group)
{
	const struct macro_constant *best = group->constants.at;

	vec_each (constant, &group->constants)
		if (strlen(constant->name) < strlen(best->name))
			best = constant;
	return best->name;
}

/* NULL on failure. */
static const char *choose_header(struct question *question, struct prefix_wanted wanted,
				 const macro_constant_vec *constants)
{
	struct arena *arena = question->arena;
	group_vec groups = group_by_header(arena, constants);
	string_vec spellings = { 0 };

	if (!groups.count)
		return constants->at->header;

	/* :name takes one flag as well as any other number, so a few of those do not count. */
	vec_sort(&groups, compare_sizes);
	if (wanted.of_flags || !holds_flags(groups.at))
		keep_suitable(&groups, wanted.of_flags);
	vec_each (group, &groups)
		if (group == groups.at || is_rival(group, groups.at))
			vec_push(arena, &spellings,
				 arena_printf(arena, ":%s(%s) for %s",
					      wanted.of_flags ? "flags" : "name", example_of(group),
					      group->header));
	if (spellings.count == 1)
		return groups.at->header;
	error_set(question->error, ERROR_AMBIGUOUS,
		  "several headers have macros that start with %s; name one macro, as in %s",
		  wanted.prefix, strings_join(arena, &spellings, ", or ", 4));
	return NULL;
}

bool prefix_constants(struct question *question, struct prefix_wanted wanted,
		      macro_constant_vec *chosen)
{
	macro_constant_vec all = { 0 }, internal = { 0 };

	if (!macro_constants(question, wanted.prefix, &all))
		return false;
	if (!all.count)
		return fail(question->error, ERROR_NOT_FOUND,
			    "%s is no enum or enumerator, and no macro in the index starts so",
			    wanted.prefix);

	const struct macro_constant *example = constant_named(&all, wanted.example);
	const char *header = example ? example->header : choose_header(question, wanted, &all);

	if (!header ||
	    !macro_constants(question, arena_join(question->arena, "__", wanted.prefix), &internal))
		return false;
	question_note(question, "the names that start with %s are those of %s", wanted.prefix,
		      header);
	vec_each (constant, &internal)
		vec_push(question->arena, &all, *constant);
	vec_each (constant, &all)
		if (are_one_interface(constant->header, header))
			vec_push(question->arena, chosen, *constant);
	return true;
}
