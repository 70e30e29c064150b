#include "query/values/enumerators.h"

#include <inttypes.h>

#include "schema/base/text.h"

enum { VALUES_SHOWN = 8 };

/* How near to the site an enum is defined. */
enum circle {
	OWN,	  /* in its unit */
	LINKED,	  /* in its module or vmlinux */
	ANY,	  /* in another module */
	UNPLACED, /* in the kernel's index, which has one meaning and so does not say where */
};

struct candidate {
	struct meaning meaning;
	struct typed enumeration;
	enum circle circle;
};

typedef VEC(struct candidate) candidate_vec;

static void gather(struct question *question, struct store *store, const char *name,
		   candidate_vec *candidates)
{
	const struct enum_bucket *bucket = store_enum_bucket(store, enumerator_hash(name));

	for (uint32_t i = 0; bucket && i < bucket->types.count; i++) {
		struct typed typed = { .store = store,
				       .type = bucket->types.at[i],
				       .unit = MAX_ADDRESS };
		const struct type *type = store_type(store, typed.type);

		vec_each (member, &type->members)
			if (type->kind == TYPE_ENUM && text_is(member->name, name))
				vec_push(question->arena, candidates,
					 (struct candidate){ { type, member->value }, typed, ANY });
	}
}

/* Whether all of one store, or with NULL of any, mean the same. */
static bool all_agree(const candidate_vec *candidates, const struct store *store)
{
	const struct candidate *first = NULL;

	vec_each (candidate, candidates) {
		if (store && candidate->enumeration.store != store)
			continue;
		first = first ? first : candidate;
		if (!meanings_agree(first->meaning, candidate->meaning))
			return false;
	}
	return true;
}

static enum circle circle_of(const struct site *site, struct typed enumeration)
{
	const u64_vec *units = store_enum_units(enumeration.store, enumeration.type);
	const struct module *first = store_module(enumeration.store, 0);
	bool same_index = enumeration.store == site->module->store;

	if (same_index && u64s_have(units, ref_make(site->module->number, site_unit(site))))
		return OWN;
	if ((same_index && refs_within(units, site->module).count) ||
	    (is_vmlinux(first) && refs_within(units, first).count))
		return LINKED;
	return ANY;
}

/* Keeps those of the nearest circle, and those that may be in it. */
static void keep_nearest(const struct site *site, candidate_vec *candidates)
{
	const struct store *last = vec_last(candidates)->enumeration.store;
	bool unplaced = last != site->module->store && all_agree(candidates, last);
	enum circle nearest = UNPLACED;
	uint32_t kept = 0;

	vec_each (candidate, candidates) {
		candidate->circle = unplaced && candidate->enumeration.store == last
					    ? UNPLACED
					    : circle_of(site, candidate->enumeration);
		if (candidate->circle < nearest)
			nearest = candidate->circle;
	}
	vec_each (candidate, candidates)
		if (candidate->circle == nearest ||
		    (candidate->circle == UNPLACED && nearest != OWN))
			candidates->at[kept++] = *candidate;
	candidates->count = kept;
}

static const char *spell(struct arena *arena, struct meaning meaning)
{
	uint32_t encoding = meaning.enumeration->encoding;

	return encoding == ENCODING_SIGNED || encoding == ENCODING_SIGNED_CHAR
		       ? arena_printf(arena, "%" PRId64, meaning.value)
		       : arena_printf(arena, "%" PRIu64, (uint64_t)meaning.value);
}

static int compare_numerals(const void *first, const void *second)
{
	return strverscmp(*(const char *const *)first, *(const char *const *)second);
}

static bool has_one_value(struct question *question, const char *name,
			  const candidate_vec *candidates)
{
	string_vec values = { 0 };

	vec_each (candidate, candidates)
		vec_push(question->arena, &values, spell(question->arena, candidate->meaning));
	strings_sort_unique(&values);
	vec_sort(&values, compare_numerals);
	return values.count == 1 ||
	       fail(question->error, ERROR_AMBIGUOUS,
		    "the enumerator %s has different values in %s (%s); write the number instead",
		    name, candidates->at->circle == OWN ? "this file" : "other files",
		    strings_join(question->arena, &values, ", ", VALUES_SHOWN));
}

static bool has_enumerators(struct store *store)
{
	return store_enum_bucket(store, 0) != NULL;
}

static bool fail_unindexed(struct question *question, const struct store *store, const char *name)
{
	return fail(question->error, ERROR_NOT_FOUND,
		    "%s was made without enumerators, so %s is unknown; run probedex-index again",
		    store_path(store), name);
}

bool enumerator_find(struct question *question, const struct site *site, const char *name,
		     struct enumerator *found)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);
	struct store *own = site->module->store, *kernel = vmlinux ? vmlinux->store : own;
	candidate_vec candidates = { 0 };

	if (!has_enumerators(own))
		return fail_unindexed(question, own, name);
	gather(question, own, name, &candidates);
	if (kernel != own)
		gather(question, kernel, name, &candidates);
	if (candidates.count && (!all_agree(&candidates, NULL) || !has_enumerators(kernel)))
		keep_nearest(site, &candidates);

	/* Only the unit's own is certain while vmlinux's are unknown. */
	if (!has_enumerators(kernel) && (!candidates.count || candidates.at->circle != OWN))
		return fail_unindexed(question, kernel, name);
	if (!candidates.count)
		return fail(question->error, ERROR_NOT_FOUND, "no enumerator %s in this build",
			    name);
	*found = (struct enumerator){ candidates.at->meaning.value, candidates.at->enumeration };
	return has_one_value(question, name, &candidates);
}

bool enumerators_indexed(const struct site *site)
{
	return has_enumerators(site->module->store);
}
