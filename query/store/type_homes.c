#include "query/store/type_homes.h"

#include "schema/base/text.h"

/* Two types that take more to compare are taken to differ. */
enum { MOST_STEPS = 100000, MOST_DEPTH = 64 };

struct comparison {
	struct store *first, *second;
	unsigned steps;
};

/* The comparison stops at tags, and compares only their names. */
static bool are_alike(struct comparison *comparison, uint32_t first, uint32_t second,
		      unsigned depth)
{
	const struct type *a = store_type(comparison->first, first);
	const struct type *b = store_type(comparison->second, second);

	if (++comparison->steps > MOST_STEPS || depth > MOST_DEPTH)
		return false;
	if (a->kind != b->kind || a->encoding != b->encoding || a->size != b->size ||
	    a->members.count != b->members.count || !text_is(a->name, b->name))
		return false;
	for (uint32_t i = 0; i < a->members.count; i++) {
		const struct member *x = &a->members.at[i], *y = &b->members.at[i];

		if (!text_is(x->name, y->name) || x->value != y->value ||
		    x->bit_size != y->bit_size ||
		    !are_alike(comparison, x->type, y->type, depth + 1))
			return false;
	}
	return (!a->target && !b->target) || are_alike(comparison, a->target, b->target, depth + 1);
}

/* Two tags agree if a definition of the first is like one of the second. */
static bool homes_agree(struct type_home first, struct type_home second)
{
	struct comparison comparison = { first.store, second.store, 0 };
	const struct type *a = store_type(first.store, first.type);
	const struct type *b = store_type(second.store, second.type);

	if (a->kind != TYPE_TAG)
		return are_alike(&comparison, first.type, second.type, 0);
	vec_each (x, &a->definitions) {
		vec_each (y, &b->definitions) {
			if (are_alike(&comparison, x->type, y->type, 0))
				return true;
			if (comparison.steps > MOST_STEPS)
				return false;
		}
	}
	return false;
}

static enum type_kind kind_named_by(const struct type *type)
{
	return type->kind == TYPE_TAG ? type->encoding : type->kind;
}

static bool find_in(struct question *question, struct store *store, struct type_wanted wanted,
		    struct type_home *home)
{
	u64_vec numbers = store_name(store, wanted.name, question->arena).refs[NAMED_TYPE];

	vec_each (number, &numbers) {
		const struct type *type = store_type(store, *number);

		if (kind_named_by(type) == wanted.kind &&
		    (type->kind != TYPE_TAG || type->definitions.count)) {
			*home = (struct type_home){ store, (uint32_t)*number };
			return true;
		}
	}
	return false;
}

bool type_home_elsewhere(struct question *question, const struct store *own,
			 struct type_wanted wanted, struct type_home *home)
{
	*home = (struct type_home){ 0 };
	vec_each (store, &question->indexes->stores) {
		struct type_home found;

		if (*store == own || !find_in(question, *store, wanted, &found))
			continue;
		if (home->store && !homes_agree(*home, found))
			return fail(
				question->error, ERROR_AMBIGUOUS,
				"%s and %s define %s differently; give only one of them with -i",
				store_path(home->store), store_path(*store), wanted.name);
		*home = found;
		if (is_vmlinux(store_module(*store, 0)))
			break;
	}
	return true;
}

bool type_home_is_current(struct question *question, struct type_home home)
{
	const struct type *type = store_type(home.store, home.type);
	struct type_wanted wanted = { type->name, kind_named_by(type) };

	if (type->kind == TYPE_TAG && !type->definitions.count)
		return true;
	vec_each (replacement, store_replacements(home.store)) {
		struct type_home newer;

		if (find_in(question, replacement->by, wanted, &newer) && !homes_agree(home, newer))
			return fail(
				question->error, ERROR_AMBIGUOUS,
				"%s differs between %s and %s, which hold two builds of the module %s; index the kernel together with the build that you use",
				type->name, store_path(home.store), store_path(newer.store),
				store_module(home.store, replacement->object)->object.name);
	}
	return true;
}

/* With reduced debug information, the indexer leaves a tag out of the names if it may not. */
bool type_home_may_borrow(struct question *question, struct type_home tag)
{
	const char *name = store_type(tag.store, tag.type)->name;
	u64_vec numbers = store_name(tag.store, name, question->arena).refs[NAMED_TYPE];

	vec_each (number, &numbers)
		if (*number == tag.type)
			return true;
	return false;
}
