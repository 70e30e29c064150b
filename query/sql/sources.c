#include "query/sql/sources.h"

#include <sys/param.h>

/* An id is a reference under the number of its index. A type's has its definition for an object. */
enum { ID_STORE_SHIFT = 56 };

struct search {
	struct question *question;
	enum source_kind kind;
	struct store *store;
	uint64_t store_number;
	source_vec sources;
};

static int64_t id_of(const struct search *search, uint64_t ref)
{
	return (int64_t)(search->store_number << ID_STORE_SHIFT | ref);
}

static void add(struct search *search, struct source source)
{
	vec_push(search->question->arena, &search->sources, source);
}

static void add_body(struct search *search, uint64_t ref)
{
	add(search, (struct source){ .kind = SOURCE_BODY,
				     .module = store_module(search->store, ref_object(ref)),
				     .number = ref_number(ref),
				     .id = id_of(search, ref) });
}

static void add_aliases(struct search *search, const struct module *module,
			const struct aliases *aliases)
{
	add(search,
	    (struct source){
		    .kind = SOURCE_ALIASES,
		    .module = module,
		    .number = aliases->address,
		    .id = aliases->body ? id_of(search, ref_make(module->number, aliases->body - 1))
					: -1 });
}

/* A tag is a source for each of its definitions, and so none if it is only declared. */
static void add_type(struct search *search, uint64_t number)
{
	const struct type *type = store_type(search->store, number);
	uint32_t count = type->kind == TYPE_TAG ? type->definitions.count : 1;

	for (uint32_t i = 0; i < count && i < MAX_OBJECTS; i++)
		add(search, (struct source){ .kind = SOURCE_TYPE,
					     .module = store_module(search->store, 0),
					     .number = number,
					     .definition = i,
					     .id = id_of(search, ref_make(i, number)) });
}

/* A damaged index may give any counts, so the last body and unit are read before any is listed. */
static void add_code(struct search *search, const struct module *module)
{
	const struct object *object = &module->object;
	uint32_t units = search->kind == SOURCE_UNIT ? object->units : 0;

	if (object->bodies)
		store_body(module, object->bodies - 1, search->question->arena);
	if (units)
		store_unit(module, units - 1);
	if (!question_intact(search->question))
		return;
	for (uint32_t i = 0; i < object->bodies && i < MAX_ARRAY; i++)
		add_body(search, ref_make(module->number, i));
	for (uint32_t i = 0; i < units && i < MAX_ARRAY; i++)
		add(search, (struct source){ .kind = SOURCE_UNIT, .module = module, .number = i });
}

static void add_module(struct search *search, const struct module *module)
{
	if (search->kind == SOURCE_MODULE) {
		add(search, (struct source){ .kind = SOURCE_MODULE, .module = module });
	} else if (search->kind == SOURCE_ALIASES) {
		const struct aliases **all = store_all_aliases(module, search->question->arena);

		for (; *all; all++)
			add_aliases(search, module, *all);
	} else {
		add_code(search, module);
	}
}

static void add_everything(struct search *search)
{
	struct store *store = search->store;

	for (uint32_t i = 0; search->kind != SOURCE_TYPE && i < store_build(store)->objects; i++)
		if (!store_is_replaced(store, i))
			add_module(search, store_module(store, i));
	for (struct name_walk walk = { .store = store, .prefix = "" };
	     search->kind == SOURCE_TYPE && store_walk_next(&walk);) {
		if (!(walk.at.kinds & 1U << NAMED_TYPE))
			continue;

		struct name name = store_walk_name(&walk, search->question->arena);

		vec_each (type, &name.refs[NAMED_TYPE])
			add_type(search, *type);
	}
}

static void add_symbols_named(struct search *search, const struct name *name)
{
	u64_vec refs = name->refs[NAMED_CODE];

	vec_each (ref, &name->refs[NAMED_DATA])
		vec_push(search->question->arena, &refs, *ref);
	u64s_sort_unique(&refs);
	vec_each (ref, &refs) {
		const struct module *module = store_module(search->store, ref_object(*ref));
		const struct aliases *aliases = store_aliases(module, ref_number(*ref));

		if (aliases)
			add_aliases(search, module, aliases);
	}
}

static void add_named(struct search *search, enum narrowing narrowing, const char *text)
{
	struct name name = store_name(search->store, text, search->question->arena);

	if (narrowing == BY_MODULE)
		vec_each (ref, &name.refs[NAMED_OBJECT])
			add_module(search, store_module(search->store, ref_object(*ref)));
	else if (search->kind == SOURCE_TYPE)
		vec_each (type, &name.refs[NAMED_TYPE])
			add_type(search, *type);
	else if (search->kind == SOURCE_ALIASES)
		add_symbols_named(search, &name);
	else
		vec_each (ref, &name.refs[NAMED_BODY])
			add_body(search, *ref);
}

static void add_symbols_of_body(struct search *search, uint64_t ref)
{
	const struct module *module = store_module(search->store, ref_object(ref));
	const struct body *body = store_body(module, ref_number(ref), search->question->arena);
	u64_vec addresses = { 0 };

	vec_each (range, &body->scopes.at->ranges) {
		const struct aliases *aliases;

		for (uint64_t end = range->end;
		     end > range->start && (aliases = store_aliases(module, end - 1));
		     end = MIN(aliases->address, end - 1))
			vec_push(search->question->arena, &addresses, aliases->address);
	}
	u64s_sort_unique(&addresses);
	vec_each (address, &addresses)
		add_aliases(search, module, store_aliases(module, *address));
}

static void add_identified(struct search *search, uint64_t id)
{
	const struct build *build = store_build(search->store);

	if (id >> ID_STORE_SHIFT != search->store_number)
		return;
	if (search->kind != SOURCE_TYPE) {
		if (ref_object(id) >= build->objects ||
		    ref_number(id) >= store_module(search->store, ref_object(id))->object.bodies)
			return;
		if (search->kind == SOURCE_ALIASES)
			add_symbols_of_body(search, id);
		else
			add_body(search, ref_make(ref_object(id), id));
		return;
	}
	if (!ref_number(id) || ref_number(id) > build->types)
		return;

	struct name name =
		store_name(search->store, store_type(search->store, ref_number(id))->name,
			   search->question->arena);

	if (u64s_have(&name.refs[NAMED_TYPE], ref_number(id)))
		add_type(search, ref_number(id));
}

source_vec sources_find(struct question *question, enum source_kind kind, struct key key)
{
	struct search search = { .question = question, .kind = kind };

	for (; search.store_number < question->indexes->stores.count; search.store_number++) {
		search.store = question->indexes->stores.at[search.store_number];
		if (key.narrowing == BY_NOTHING)
			add_everything(&search);
		else if (key.narrowing == BY_ID)
			add_identified(&search, key.id);
		else if (key.text)
			add_named(&search, key.narrowing, key.text);
	}
	return search.sources;
}

/* The index has the top 5 bits, the object or definition 16, and the source and its row the rest.
 */
int64_t source_row_id(const struct question *question, const struct source *source, uint32_t item)
{
	uint64_t store = 0,
		 object = source->kind == SOURCE_TYPE ? source->definition : source->module->number;
	uint64_t row = (uint64_t)(source->kind == SOURCE_UNIT) << 42 | source->number << 21 | item;

	if (source->kind == SOURCE_ALIASES)
		row = low_bits(source->number, 32) << 11 | item;
	while (question->indexes->stores.at[store] != source->module->store)
		store++;
	return (int64_t)(store << 59 | object << 43 | row);
}
