#include "query/export/type_graph.h"

#include <xxhash.h>

#include "query/store/indexes.h"

/* C's types are never this deep between two tags, and a damaged index must not fill the stack. */
enum { MAX_DEPTH = 200, MAX_STEPS = 100000 };

struct type_facts {
	bool is_held;	/* the object has it */
	bool is_judged; /* the next member is set */
	bool varies;	/* it is a tag with rival definitions, or leads to one */
	bool has_node;
	uint32_t label; /* 1 + its only one, if it does not vary */
};

static guint hash_node(gconstpointer key)
{
	const struct type_node *node = key;

	return node->tag * 2654435761U + node->type + (guint)node->choices;
}

static gboolean are_one_node(gconstpointer first, gconstpointer second)
{
	const struct type_node *a = first, *b = second;

	return a->tag == b->tag && a->type == b->type && a->choices == b->choices;
}

/* A type refers only to earlier ones, so following references always ends. */
static uint32_t earlier(uint32_t from, uint32_t type)
{
	return type < from ? type : 0;
}

static unit_refs units_in_object(const struct type_graph *graph, const u64_vec *units)
{
	return refs_within(units, graph->output->module);
}

/* An index without details lists a definition's units only if it is one of several. */
static bool is_candidate(const struct type_graph *graph, uint32_t tag,
			 const struct tag_definition *definition)
{
	if (!definition->type || definition->type > graph->types ||
	    !kind_takes_tag(store_type(graph->store, definition->type)->kind))
		return false;
	if (definition->units.count)
		return units_in_object(graph, &definition->units).count;
	return !graph->detail || graph->facts[tag].is_held;
}

static uint32_t count_candidates(const struct type_graph *graph, uint32_t tag)
{
	uint32_t count = 0;

	vec_each (definition, &store_type(graph->store, tag)->definitions)
		if (is_candidate(graph, tag, definition))
			count++;
	return count;
}

static bool varies(struct type_graph *graph, uint32_t number, unsigned depth)
{
	struct type_facts *facts = &graph->facts[number];

	if (!number || facts->is_judged || depth > MAX_DEPTH)
		return facts->varies;

	const struct type *type = store_type(graph->store, number);

	facts->is_judged = true;
	facts->varies = count_candidates(graph, number) > 1 ||
			varies(graph, earlier(number, type->target), depth + 1);
	vec_each (member, &type->members)
		if (varies(graph, earlier(number, member->type), depth + 1))
			facts->varies = true;
	return facts->varies;
}

static bool have_unit_in_common(unit_refs askers, const u64_vec *units)
{
	vec_each (unit, &askers)
		if (u64s_have(units, *unit))
			return true;
	return !askers.count;
}

/* NULL if the tag is only declared for those units. */
static const struct tag_definition *meaning_of(struct type_graph *graph, uint32_t tag,
					       unit_refs askers)
{
	const struct tag_definition *found = NULL;
	bool has_rivals = varies(graph, tag, 0);

	vec_each (definition, &store_type(graph->store, tag)->definitions) {
		if (!is_candidate(graph, tag, definition) ||
		    (has_rivals && !have_unit_in_common(askers, &definition->units)))
			continue;
		if (found)
			return NULL;
		found = definition;
	}
	return found;
}

struct choosing {
	unit_refs askers;
	uint64_t hash;
	uint32_t steps;
};

static void add_choices(struct type_graph *graph, uint32_t number, struct choosing *choosing,
			unsigned depth)
{
	if (depth > MAX_DEPTH || ++choosing->steps > MAX_STEPS || !varies(graph, number, 0))
		return;

	const struct type *type = store_type(graph->store, number);

	if (type->kind == TYPE_TAG) {
		const struct tag_definition *meaning = meaning_of(graph, number, choosing->askers);
		uint32_t choice = meaning ? meaning->type : 0;

		choosing->hash = XXH3_64bits_withSeed(&choice, sizeof(choice), choosing->hash);
	}
	add_choices(graph, earlier(number, type->target), choosing, depth + 1);
	vec_each (member, &type->members)
		add_choices(graph, earlier(number, member->type), choosing, depth + 1);
}

static bool is_local(const struct type_graph *graph, uint32_t number)
{
	const struct type *type = store_type(graph->store, number);

	if (type->kind == TYPE_ENUM)
		return store_type_detail(graph->store, number)->flags & TYPE_NESTED;
	if (type->kind != TYPE_TAG && type->kind != TYPE_TYPEDEF)
		return false;

	void *mark = arena_mark(graph->output->arena);
	struct name name = store_name(graph->store, type->name, graph->output->arena);
	bool is_named = u64s_have(&name.refs[NAMED_TYPE], number);

	arena_rewind(graph->output->arena, mark);
	return !is_named;
}

/* A new node goes into the list `home`. */
static struct type_node *intern(struct type_graph *graph, struct type_node wanted, node_vec *home)
{
	struct type_node *node = g_hash_table_lookup(graph->nodes, &wanted);

	if (node)
		return node;

	uint32_t number = wanted.tag ? wanted.tag : wanted.type;

	node = arena_copy(graph->output->arena, &wanted, sizeof(wanted));
	node->label = labels_new(graph->output, 1);
	node->is_local = wanted.type && is_local(graph, number);
	vec_detach(graph->output->arena, &node->askers);
	graph->facts[number].has_node = graph->facts[wanted.type].has_node = true;
	g_hash_table_add(graph->nodes, node);
	vec_push(graph->output->arena, home, node);
	return node;
}

static struct type_node *node_of_definition(struct type_graph *graph, uint32_t tag,
					    const struct tag_definition *definition, node_vec *home)
{
	struct type_node wanted = { .tag = tag };

	if (definition) {
		wanted.type = definition->type;
		wanted.askers = units_in_object(graph, &definition->units);
		wanted.definition =
			(uint32_t)(definition - store_type(graph->store, tag)->definitions.at);
	}
	return intern(graph, wanted, home);
}

static uint32_t find_label(struct type_graph *graph, uint32_t number, unit_refs askers)
{
	const struct type *type = store_type(graph->store, number);
	struct choosing choosing = { .askers = askers };

	if (type->kind == TYPE_TAG)
		return node_of_definition(graph, number, meaning_of(graph, number, askers),
					  &graph->shared)
			->label;
	add_choices(graph, number, &choosing, 0);
	if (!varies(graph, number, 0))
		askers.count = 0;
	return intern(graph,
		      (struct type_node){
			      .type = number, .choices = choosing.hash, .askers = askers },
		      &graph->shared)
		->label;
}

uint32_t type_label(struct type_graph *graph, uint32_t type, unit_refs askers)
{
	if (!type || type > graph->types)
		return NO_LABEL;

	struct type_facts *facts = &graph->facts[type];

	if (varies(graph, type, 0))
		return find_label(graph, type, askers);
	if (!facts->label)
		facts->label = 1 + find_label(graph, type, askers);
	return facts->label - 1;
}

uint32_t type_label_within(struct type_graph *graph, const struct type_node *node, uint32_t type)
{
	return type_label(graph, earlier(node->type, type), node->askers);
}

static struct unit_types *types_of_unit(const struct type_graph *graph, uint64_t ref)
{
	return &graph->units.at[MIN(ref_number(ref), graph->units.count - 1)];
}

static void import_into(struct type_graph *graph, struct type_node *node, unit_refs units,
			const node_vec *home)
{
	vec_each (unit, &units) {
		struct unit_types *types = types_of_unit(graph, *unit);

		if (&types->own != home && !node->is_local)
			vec_push(graph->output->arena, &types->imported, node);
	}
}

static unit_refs units_of_enum(const struct type_graph *graph, uint32_t type)
{
	const u64_vec *units = store_type(graph->store, type)->kind == TYPE_ENUM
				       ? store_any_enum_units(graph->store, type)
				       : NULL;

	return units ? units_in_object(graph, units) : (unit_refs){ 0 };
}

static void place_definition(struct type_graph *graph, uint32_t tag,
			     const struct tag_definition *definition)
{
	unit_refs units = units_in_object(graph, &definition->units),
		  of_enum = units_of_enum(graph, definition->type);
	node_vec *home = &graph->shared;

	if (!units.count)
		units = of_enum;
	if (units.count && (of_enum.count || varies(graph, tag, 0)))
		home = &types_of_unit(graph, units.at[0])->own;
	import_into(graph, node_of_definition(graph, tag, definition, home), units, home);
}

static void place_tag(struct type_graph *graph, uint32_t tag)
{
	vec_each (definition, &store_type(graph->store, tag)->definitions)
		if (is_candidate(graph, tag, definition))
			place_definition(graph, tag, definition);
}

static void place_anonymous_enum(struct type_graph *graph, uint32_t type)
{
	unit_refs units = units_of_enum(graph, type);
	node_vec *home = units.count ? &types_of_unit(graph, units.at[0])->own : &graph->shared;

	import_into(graph, intern(graph, (struct type_node){ .type = type }, home), units, home);
}

/* Without details, vmlinux gets all that the index has, and a module what its variables lead to. */
static void find_held_types(struct type_graph *graph)
{
	if (graph->detail) {
		vec_each (type, &graph->detail->types)
			if (*type <= graph->types)
				graph->facts[*type].is_held = true;
		return;
	}
	for (uint32_t type = 1; is_vmlinux(graph->output->module) && type <= graph->types; type++) {
		uint32_t kind = store_type(graph->store, type)->kind;

		graph->facts[type].is_held = kind == TYPE_TAG || kind == TYPE_ENUM ||
					     kind == TYPE_TYPEDEF || kind == TYPE_BASE;
	}
}

void type_graph_make(struct type_graph *graph, struct output *output, uint32_t units)
{
	struct store *store = output->module->store;
	struct error ignored;

	*graph = (struct type_graph){ .output = output,
				      .store = store,
				      .detail = store_object_detail(output->module),
				      .nodes = g_hash_table_new(hash_node, are_one_node),
				      .types = store_build(store)->types };

	/* A damaged count must not size the array. */
	store_type(store, graph->types);
	if (!units || !store_ok(store, &ignored))
		graph->types = 0;
	graph->facts = arena_array(output->arena, struct type_facts, (size_t)graph->types + 1);
	vec_make(output->arena, &graph->units, units);
	find_held_types(graph);
	for (uint32_t type = 1; type <= graph->types; type++)
		if (graph->facts[type].is_held)
			place_tag(graph, type);
	for (uint32_t type = 1; type <= graph->types; type++) {
		if (!graph->facts[type].is_held || store_type(store, type)->kind != TYPE_ENUM)
			continue;

		/* A named enum and an anonymous one may be the same type. */
		if (!graph->facts[type].has_node || (graph->detail && !is_local(graph, type)))
			place_anonymous_enum(graph, type);
	}
}

void type_graph_complete(struct type_graph *graph)
{
	for (uint32_t type = 1; type <= graph->types; type++) {
		if (!graph->facts[type].is_held || graph->facts[type].has_node)
			continue;

		uint32_t kind = store_type(graph->store, type)->kind;

		if (kind == TYPE_TYPEDEF || kind == TYPE_BASE)
			type_label(graph, type, (unit_refs){ 0 });
	}
}

void type_graph_free(struct type_graph *graph)
{
	g_clear_pointer(&graph->nodes, g_hash_table_destroy);
}
