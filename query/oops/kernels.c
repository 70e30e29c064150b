#include "query/oops/kernels.h"

#include <xxhash.h>

#include "query/discovery/index_search.h"
#include "schema/base/text.h"

void kernels_init(struct kernels *kernels, const struct kernel *host, const struct indexes *given,
		  bool only_given)
{
	*kernels = (struct kernels){ .host = host, .given = given, .only_given = only_given };
	indexes_init(&kernels->found);
}

void kernels_free(struct kernels *kernels)
{
	indexes_free(&kernels->found);
}

static uint64_t hash_of(const struct kernel_name *name, const char *subject)
{
	return XXH3_64bits_withSeed(subject, strlen(subject),
				    XXH3_64bits(name->release, strlen(name->release)));
}

static bool is_recent(const struct recent_subjects *recent, uint64_t hash)
{
	for (size_t i = 0; i < COUNT_OF(recent->hashes); i++)
		if (recent->hashes[i] == hash)
			return true;
	return false;
}

/* False if it was there already. */
static bool add_recent(struct recent_subjects *recent, uint64_t hash)
{
	if (is_recent(recent, hash))
		return false;
	recent->hashes[recent->count++ % COUNT_OF(recent->hashes)] = hash;
	return true;
}

bool kernels_is_news(struct kernels *kernels, const struct kernel_name *name, const char *subject)
{
	return add_recent(&kernels->warned_of, hash_of(name, subject));
}

void kernels_distrust(struct kernels *kernels, const struct kernel_name *name, const char *object)
{
	add_recent(&kernels->distrusted, hash_of(name, object));
}

bool kernels_distrusts(const struct kernels *kernels, const struct kernel_name *name,
		       const char *object)
{
	if (*name->build_id && text_is(object, "vmlinux"))
		return false;
	return is_recent(&kernels->distrusted, hash_of(name, object));
}

/* An index that does not know its release is taken on trust, as the sizes still have to fit. */
static bool is_of(const struct indexes *indexes, const struct kernel_name *name,
		  struct arena *arena)
{
	const struct module *vmlinux = indexes_vmlinux(indexes);
	const char *release = store_build(indexes->stores.at[0])->release;

	if (*name->build_id && vmlinux)
		return bytes_equal(vmlinux->object.build_id, bytes_of_hex(arena, name->build_id));
	return !*name->release || !*release || text_is(release, name->release);
}

static const char *why_not_found(const struct index_search *search, const struct kernel_name *name,
				 struct arena *arena)
{
	const char *places = strings_join(arena, &search->places, ", ", search->places.count);

	if (search->has_rivals && !*name->release)
		return "the log does not say which kernel it is of; choose its index with -i";
	if (search->has_rivals)
		return arena_printf(
			arena,
			"several builds of %s have an index, and the log has no build id; choose one with -i",
			name->release);
	return arena_printf(
		arena,
		"no index of %s is in %s; add one there or to PROBEDEX_PATH, or give it with -i",
		*name->release ? name->release : "a kernel", places);
}

/* A log can name any number of kernels, and only so many of those that no server has are asked for.
 */
static bool fetch_kernel(struct kernels *kernels, const struct kernel_name *name,
			 struct question *question)
{
	enum { MOST_FAILURES = 16 };
	struct fetch_request request =
		*name->build_id ? (struct fetch_request){ FETCH_BUILD, name->build_id }
				: (struct fetch_request){ FETCH_RELEASE, name->release };

	if (!*request.name ||
	    !fetcher_has_servers(kernels->fetcher, kernels->host->root, question) ||
	    !kernels_is_news(kernels, name, arena_join(question->arena, "fetch ", request.name)))
		return false;
	if (kernels->failed_fetches == MOST_FAILURES) {
		question_warn(
			question,
			"the servers lack %d of this log's kernels, so they are not asked for more",
			MOST_FAILURES);
		return false;
	}
	if (kernels->fetcher.fetch(kernels->fetcher.context, request, question))
		return true;
	kernels->failed_fetches++;
	kernels->has_refused_file |= question->error->code == ERROR_BAD_INDEX;
	question_warn(question, "%s", question->error->message);
	return false;
}

static void search_for(struct kernels *kernels, const struct kernel_name *name,
		       struct question *question)
{
	struct indexes *found = &kernels->found;

	indexes_free(found);
	indexes_init(found);
	kernels->name = *name;
	kernels->searched = true;

	struct index_search search = { .kernel_id = bytes_of_hex(found->arena, name->build_id),
				       .release = name->release,
				       .by_release = !*name->build_id };

	const struct index_search wanted = search;

	indexes_find(kernels->host, &search, found->arena);
	if (!search.kernel && fetch_kernel(kernels, name, question)) {
		index_search_end(&search);
		search = wanted;
		indexes_find(kernels->host, &search, found->arena);
	}
	vec_each (reason, &search.refused)
		if (kernels_is_news(kernels, name, *reason))
			question_warn(question, "%s", *reason);
	if (search.kernel && search.has_rivals)
		store_close(search.kernel);
	else if (search.kernel)
		indexes_add(found, search.kernel, question->error);
	found->why_none = why_not_found(&search, name, found->arena);
	while (search.modules.count) {
		struct store *store = search.modules.at[--search.modules.count];

		if (found->stores.count)
			indexes_add(found, store, question->error);
		else
			store_close(store);
	}
}

bool kernels_choose(struct kernels *kernels, const struct kernel_name *name,
		    struct question *question)
{
	const struct indexes *given = kernels->given;
	bool takes_given = given->stores.count && (kernels->only_given || !*name->release);

	if (!takes_given && (!kernels->searched || !text_is(name->release, kernels->name.release) ||
			     !text_is(name->build_id, kernels->name.build_id)))
		search_for(kernels, name, question);
	question->indexes = takes_given ? given : &kernels->found;

	const struct indexes *chosen = question->indexes;
	const char *release =
		chosen->stores.count ? store_build(chosen->stores.at[0])->release : "";
	bool fits = chosen->stores.count && is_of(chosen, name, question->arena);

	if (fits && (*name->release || kernels->only_given))
		return true;
	if (!kernels_is_news(kernels, name, ""))
		return fits;
	if (fits)
		question_warn(question,
			      "the log does not say which kernel it is of, so it is taken for %s",
			      release);
	else if (chosen->stores.count)
		question_warn(
			question,
			"the log is of %s%s%s and the index of another build, %s, so its frames get no lines; leave out -i, or give that build's index",
			name->release, *name->build_id ? " " : "", name->build_id, release);
	else
		question_warn(question, "frames get no lines: %s", chosen->why_none);
	return fits;
}
