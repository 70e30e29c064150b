#include "query/scope/enumerators.h"

#include <inttypes.h>

#include "query/scope/globals.h"
#include "query/sites/files.h"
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

/* Whether the candidates of one store, or with NULL of all stores, mean the same. */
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

/* Keeps the candidates of the nearest circle, and those that may be in it. */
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
	return encoding_is_signed(meaning.enumeration->encoding)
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
		    "the enumerator %s has different values in %s (%s); write the number instead, or add @FILE",
		    name, candidates->at->circle == OWN ? "this file" : "other files",
		    strings_join(question->arena, &values, ", ", VALUES_SHOWN));
}

static bool fail_unindexed(struct question *question, const struct store *store, const char *name)
{
	return fail(question->error, ERROR_NOT_FOUND,
		    "%s was made without enumerators, so %s is unknown; run probedex-index again",
		    store_path(store), name);
}

static struct store *kernel_store(const struct question *question, const struct site *site)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);

	return vmlinux ? vmlinux->store : site->module->store;
}

static candidate_vec gather_all(struct question *question, const struct site *site,
				const char *name)
{
	struct store *own = site->module->store, *kernel = kernel_store(question, site);
	candidate_vec candidates = { 0 };

	gather(question, own, name, &candidates);
	if (kernel != own)
		gather(question, kernel, name, &candidates);
	return candidates;
}

static bool is_local(struct typed enumeration)
{
	const u64_vec *local = store_local_enums(enumeration.store);

	return local && u64s_have(local, enumeration.type);
}

/* Whether the index has the units of one of the enums that have a name. */
static bool is_placed(const candidate_vec *all, struct typed enumeration)
{
	return is_local(enumeration) || !all_agree(all, enumeration.store) ||
	       !is_vmlinux(store_module(enumeration.store, 0));
}

static void add_homes(struct arena *arena, struct typed enumeration, string_vec *homes)
{
	struct store *store = enumeration.store;
	const u64_vec *units = store_enum_units(store, enumeration.type);

	vec_each (unit, units) {
		const struct module *module = store_module(store, ref_object(*unit));

		vec_push(arena, homes,
			 store_path_of(store, store_unit(module, ref_number(*unit))->file));
	}
}

static bool is_in_file(struct arena *arena, struct typed enumeration, const char *file)
{
	string_vec homes = { 0 };

	add_homes(arena, enumeration, &homes);
	vec_each (home, &homes)
		if (path_matches(*home, file))
			return true;
	return false;
}

/*
 * Where the index does not say which enums are local, only a name without capitals is taken to be
 * of one. That is how a variable or a tracepoint's field is spelled, which the user may mean.
 */
static bool may_be_local(struct typed enumeration, const char *name)
{
	return !store_local_enums(enumeration.store) &&
	       !strpbrk(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

static bool is_seen(struct question *question, const struct site *site,
		    struct qualified_name wanted, const candidate_vec *all,
		    struct typed enumeration)
{
	if (wanted.file)
		return !is_placed(all, enumeration) ||
		       is_in_file(question->arena, enumeration, wanted.file);
	if (!site_hides_private_names(site) ||
	    !(is_local(enumeration) || may_be_local(enumeration, wanted.name)))
		return true;
	return is_placed(all, enumeration) && circle_of(site, enumeration) == OWN;
}

bool enumerator_find(struct question *question, const struct site *site, const char *name,
		     struct enumerator *found)
{
	struct store *own = site->module->store, *kernel = kernel_store(question, site);
	struct qualified_name wanted = name_split(question->arena, name);

	if (!store_has_enumerators(own))
		return fail_unindexed(question, own, name);

	candidate_vec all = gather_all(question, site, wanted.name), candidates = { 0 };

	vec_each (candidate, &all)
		if (is_seen(question, site, wanted, &all, candidate->enumeration))
			vec_push(question->arena, &candidates, *candidate);
	if (candidates.count && (!all_agree(&candidates, NULL) || !store_has_enumerators(kernel)))
		keep_nearest(site, &candidates);

	/* Only the unit's own is certain while vmlinux's are unknown. */
	if (!store_has_enumerators(kernel) && (!candidates.count || candidates.at->circle != OWN))
		return fail_unindexed(question, kernel, name);
	if (!candidates.count)
		return fail(question->error, ERROR_NOT_FOUND, "no enumerator %s %s", name,
			    all.count ? "is seen here" : "in this build");

	struct typed enumeration = candidates.at->enumeration;

	*found = (struct enumerator){ candidates.at->meaning.value, enumeration,
				      is_placed(&all, enumeration) &&
					      circle_of(site, enumeration) == OWN };
	return has_one_value(question, name, &candidates);
}

bool enumerator_homes(struct question *question, const struct site *site, const char *name,
		      string_vec *homes)
{
	candidate_vec all = gather_all(question, site, name);
	bool known = true;

	vec_each (candidate, &all) {
		if (is_placed(&all, candidate->enumeration))
			add_homes(question->arena, candidate->enumeration, homes);
		else if (may_be_local(candidate->enumeration, name))
			known = false;
	}
	return known;
}
