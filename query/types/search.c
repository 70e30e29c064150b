#include "query/types/search.h"

#include <inttypes.h>

#include "query/sites/modules.h"
#include "query/store/suggest.h"
#include "schema/base/text.h"

enum { MOST_FOUND = 1000, MOST_TYPEDEFS = 64 };

struct search {
	struct question *question;
	const struct type_name *wanted;
	const struct module *module; /* of -m, or NULL */
	found_type_vec *found;
	const struct type *other; /* a type of that name that cannot be printed, or NULL */
};

/* Indexes repeat each other's types, and some definitions differ in nothing that is printed. */
static struct found_type *add(struct search *search, struct typed typed, const char *name)
{
	const struct outline *outline = outline_of(search->question, typed, name);

	if (!outline)
		return NULL;
	vec_each (known, search->found)
		if (outlines_alike(known->outline, outline))
			return known;
	if (search->found->count == MOST_FOUND) {
		error_set(search->question->error, ERROR_LIMIT,
			  "%s has over %d definitions; choose a module with -m", name, MOST_FOUND);
		return NULL;
	}
	vec_push(search->question->arena, search->found, (struct found_type){ .outline = outline });
	return vec_last(search->found);
}

/* The module whose definitions of a tag are wanted, or NULL for all. */
static const struct module *nearest_module(const struct search *search, struct store *store,
					   const struct type *tag)
{
	const struct module *modules[] = { search->module,
					   indexes_vmlinux(search->question->indexes) };

	for (size_t i = 0; search->module && i < COUNT_OF(modules); i++)
		vec_each (definition, &tag->definitions)
			if (modules[i] && modules[i]->store == store &&
			    refs_within(&definition->units, modules[i]).count)
				return modules[i];
	return NULL;
}

static bool add_tag(struct search *search, struct typed typed, const struct type *tag)
{
	const struct module *only = nearest_module(search, typed.store, tag);

	vec_each (definition, &tag->definitions) {
		u64_vec units = only ? refs_within(&definition->units, only) : definition->units;
		uint32_t kind = store_type(typed.store, definition->type)->kind;

		if ((only && !units.count) || !kind_takes_tag(kind))
			continue;
		typed.type = definition->type;
		typed.unit = units.count ? units.at[0] : typed.unit;

		struct found_type *found = add(search, typed, tag->name);

		if (!found)
			return false;
		for (uint32_t i = 0; tag->definitions.count > 1 && i < units.count; i++) {
			const struct module *module =
				store_module(typed.store, ref_object(units.at[i]));
			uint32_t file = store_unit(module, ref_number(units.at[i]))->file;

			vec_push(search->question->arena, &found->users,
				 (struct type_user){ store_path_of(typed.store, file), module });
		}
	}
	return true;
}

/* Adds a type, the chain of typedefs behind it, and the tag that ends the chain. */
static bool add_chain(struct search *search, struct typed typed, unsigned depth)
{
	const struct type *type = store_type(typed.store, typed.type);

	if (type->kind == TYPE_TAG)
		return add_tag(search, typed, type);
	if (!kind_is_alias(type->kind) || depth == MOST_TYPEDEFS)
		return true;
	return add_chain(search, type_target(typed), depth + 1) &&
	       (type->kind != TYPE_TYPEDEF || add(search, typed, type->name));
}

static bool search_store(struct search *search, struct store *store)
{
	const char *keyword = search->wanted->keyword;
	bool in_module = search->module && search->module->store == store;
	struct typed typed = { .store = store,
			       .unit = ref_make(in_module ? search->module->number : 0,
						MAX_ADDRESS) };
	u64_vec numbers =
		store_name(store, search->wanted->name, search->question->arena).refs[NAMED_TYPE];

	vec_each (number, &numbers) {
		const struct type *type = store_type(store, *number);
		bool is_tag = type->kind == TYPE_TAG;

		typed.type = (uint32_t)*number;
		if (is_tag ? *keyword && !text_is(keyword, type_keyword(type->encoding))
			   : *keyword || type->kind != TYPE_TYPEDEF) {
			search->other = search->other ? search->other : type;
			continue;
		}
		if (is_tag && !type->definitions.count)
			search->other = type;
		if (!add_chain(search, typed, 0))
			return false;
	}
	return true;
}

static bool fail_not_found(const struct search *search)
{
	struct question *question = search->question;
	const struct type *other = search->other;
	const char *keyword = search->wanted->keyword, *name = search->wanted->name;

	if (!other)
		return fail(question->error, ERROR_NOT_FOUND, "no %s %s in this build%s",
			    *keyword ? keyword : "struct, union, enum or typedef", name,
			    suggest_name(question, name, 1U << NAMED_TYPE, ""));
	if (other->kind == TYPE_TYPEDEF)
		return fail(question->error, ERROR_NOT_FOUND,
			    "%s is a typedef; leave out the word %s", name, keyword);
	if (other->kind != TYPE_TAG)
		return fail(question->error, ERROR_NOT_FOUND,
			    "%s is a base type of size %" PRIu64
			    "; --type takes a struct, union, enum or typedef",
			    name, other->size);
	if (*keyword && !text_is(keyword, type_keyword(other->encoding)))
		return fail(question->error, ERROR_NOT_FOUND,
			    "no %s %s in this build; did you mean %s %s?", keyword, name,
			    type_keyword(other->encoding), name);
	return fail(question->error, ERROR_NOT_FOUND,
		    "%s %s is only declared in this index; if a module defines it, index that too",
		    type_keyword(other->encoding), name);
}

/* Warns of definitions that the user would each take for the only one. */
static void warn_of_rivals(const struct search *search)
{
	unsigned tags = 0, typedefs = 0;
	const char *name = search->wanted->name;

	vec_each (found, search->found) {
		if (!text_is(found->outline->name, name))
			continue;
		if (found->outline->kind == TYPE_TYPEDEF)
			typedefs++;
		else
			tags++;
	}
	if (tags > 1)
		question_warn(search->question, "%s has %u different definitions", name, tags);
	if (typedefs > 1)
		question_warn(
			search->question,
			"%s has %u different typedefs, and an index does not say which file has which",
			name, typedefs);
}

bool type_search(struct question *question, const struct type_name *wanted, found_type_vec *found)
{
	struct search search = { .question = question, .wanted = wanted, .found = found };

	*found = (found_type_vec){ 0 };
	if (!question_has_index(question) ||
	    !module_if_named(question, question->options.module, &search.module) ||
	    (search.module && !search_store(&search, search.module->store)))
		return false;

	bool settled = found->count;

	vec_each (store, &question->indexes->stores)
		if (!settled && !search_store(&search, *store))
			return false;
	warn_of_rivals(&search);
	return found->count || fail_not_found(&search);
}
