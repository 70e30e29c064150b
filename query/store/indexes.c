#include "query/store/indexes.h"

#include "schema/base/text.h"

void indexes_init(struct indexes *indexes)
{
	*indexes = (struct indexes){ .word = sizeof(long),
				     .capabilities = CAN_ALL,
				     .why_none = "there is no index" };
	arena_init(indexes->arena);
}

void indexes_empty(struct indexes *indexes)
{
	vec_each (store, &indexes->stores)
		store_close(*store);
	indexes->stores.count = 0;
	indexes->arch = NULL;
	indexes->capabilities = CAN_ALL;
}

void indexes_free(struct indexes *indexes)
{
	indexes_empty(indexes);
	arena_free(indexes->arena);
}

bool stores_agree(const struct store *first, const struct store *other, struct error *error)
{
	const struct build *a = store_build(first), *b = store_build(other);

	if (text_is(a->arch, b->arch) &&
	    (!*a->release || !*b->release || text_is(a->release, b->release)))
		return true;
	return fail(error, ERROR_WRONG_KERNEL,
		    "%s is of %s %s and %s is of %s %s; give indexes of one kernel",
		    store_path(first), a->release, a->arch, store_path(other), b->release, b->arch);
}

static void take_over(struct indexes *indexes, struct store *store)
{
	DEFER(store_release, &store);

	vec_push(indexes->arena, &indexes->stores, store);
	store = NULL;
}

static void replace_module(struct indexes *indexes, struct store *earlier, struct store *later,
			   const char *name)
{
	u64_vec old = store_name(earlier, name, indexes->arena).refs[NAMED_OBJECT];

	if (old.count && store_name(later, name, indexes->arena).refs[NAMED_OBJECT].count)
		store_replace(earlier, (struct replacement){ ref_object(old.at[0]), later },
			      indexes->arena);
}

/* A kernel's index may have thousands of modules, so the names come from the smaller one. */
static void replace_modules(struct indexes *indexes, struct store *earlier, struct store *later)
{
	struct store *smaller =
		store_build(earlier)->objects < store_build(later)->objects ? earlier : later;
	struct error ignored;

	for (uint32_t i = 0; i < store_build(smaller)->objects && store_ok(smaller, &ignored);
	     i++) {
		const struct module *module = store_module(smaller, i);

		if (!is_vmlinux(module))
			replace_module(indexes, earlier, later, module->object.name);
	}
}

bool indexes_add(struct indexes *indexes, struct store *store, struct error *error)
{
	if (!store)
		return false;
	take_over(indexes, store);

	struct store **first = indexes->stores.at;

	if (*first != store && !stores_agree(*first, store, error))
		return false;
	if (*first != store && is_vmlinux(store_module(store, 0))) {
		if (indexes_vmlinux(indexes))
			return fail(error, ERROR_USAGE, "%s and %s both hold a kernel; give one",
				    store_path(*first), store_path(store));
		*vec_last(&indexes->stores) = *first;
		*first = store;
	}
	vec_each (earlier, &indexes->stores)
		if (*earlier != store)
			replace_modules(indexes, *earlier, store);
	indexes->arch = store_arch(*first);
	indexes->word = indexes->arch->word;
	indexes->capabilities = store_build(*first)->capabilities;
	return true;
}

void indexes_trim(const struct indexes *indexes)
{
	vec_each (store, &indexes->stores)
		store_trim(*store);
}

const struct module *indexes_vmlinux(const struct indexes *indexes)
{
	const struct module *first =
		indexes->stores.count ? store_module(indexes->stores.at[0], 0) : NULL;

	return first && is_vmlinux(first) ? first : NULL;
}

const struct module *indexes_module(const struct indexes *indexes, const char *name,
				    struct arena *scratch)
{
	vec_each (store, &indexes->stores) {
		u64_vec refs = store_name(*store, name, scratch).refs[NAMED_OBJECT];

		if (refs.count)
			return store_module(*store, ref_object(refs.at[0]));
	}
	return NULL;
}

u64_vec refs_within(const u64_vec *refs, const struct module *module)
{
	uint32_t first = u64s_rank(refs, ref_make(module->number, 0));
	uint32_t end = u64s_rank(refs, ref_make(module->number, MAX_ADDRESS) + 1);

	return end > first ? (u64_vec){ refs->at + first, end - first, 0 } : (u64_vec){ 0 };
}

bool indexes_kernel_has(const struct indexes *indexes, const char *name, enum name_kind kind,
			struct arena *scratch)
{
	const struct module *vmlinux = indexes_vmlinux(indexes);

	return vmlinux && store_name(vmlinux->store, name, scratch).refs[kind].count;
}
