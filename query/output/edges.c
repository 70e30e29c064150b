#include "query/output/edges.h"

#include "query/output/objects.h"
#include "schema/base/text.h"

/* One line of a listing. Lines are sorted by their frames, and then by their texts. */
struct entry {
	const struct frame *frame;
	const char *text;
};

typedef VEC(struct entry) entry_vec;

static int compare_entries(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;
	int order = strcmp(x->frame->path, y->frame->path);

	if (!order)
		order = ORDER(x->frame->line, y->frame->line);
	return order ? order : strcmp(x->text, y->text);
}

static void print_entries(FILE *out, entry_vec *entries)
{
	vec_sort(entries, compare_entries);
	vec_each (entry, entries)
		if (entry == entries->at || compare_entries(entry - 1, entry))
			print_line(out, "%s", entry->text);
}

static const char *at_line(struct arena *arena, const char *name, const struct frame *frame)
{
	return *frame->path ? arena_printf(arena, "%s at %s:%u", name, frame->path, frame->line)
			    : name;
}

static const char *tagged(struct arena *arena, const char *text, const struct module *module)
{
	return module && !is_vmlinux(module)
		       ? arena_printf(arena, "%s [%s]", text, module->object.name)
		       : text;
}

static const char *manner(const struct edge *edge)
{
	if (edge->inlined)
		return " (inlined)";
	return edge->call.tail ? " (tail call)" : "";
}

void callers_print(FILE *out, edge_vec *edges, struct arena *arena)
{
	entry_vec entries = { 0 };

	vec_each (edge, edges) {
		const struct frame *first = edge->at.frames.at, *last = vec_last(&edge->at.frames);
		const char *text = arena_join(
			arena,
			tagged(arena, at_line(arena, first->function, first), edge->at.owner),
			manner(edge));

		if (first != last)
			text = arena_printf(arena, "%s, within %s", text,
					    at_line(arena, last->function, last));
		vec_push(arena, &entries, (struct entry){ first, text });
	}
	print_entries(out, &entries);
}

void callees_print(FILE *out, edge_vec *edges, struct arena *arena)
{
	entry_vec entries = { 0 };

	vec_each (edge, edges) {
		const struct frame *own = &edge->at.frames.at[edge->depth];
		const char *name = "(indirect)";

		if (edge->callee)
			name = tagged(arena, edge->callee, edge->call.module);
		else if (edge->call.static_call)
			name = arena_printf(arena, "(static call %s)", edge->call.static_call);

		const char *text = arena_join(arena, at_line(arena, name, own), manner(edge));

		for (const struct frame *frame = own; frame-- > edge->at.frames.at;)
			text = arena_printf(arena, "%s%s%s", text,
					    frame + 1 == own ? ", through " : " > ",
					    frame->function);
		vec_push(arena, &entries, (struct entry){ own, text });
	}
	print_entries(out, &entries);
}

static int compare_edges(const void *a, const void *b)
{
	const struct edge *x = a, *y = b;
	int order = strcmp(x->at.module, y->at.module);

	if (!order)
		order = ORDER(x->at.address, y->at.address);
	return order ? order : ORDER(x->at.frames.count, y->at.frames.count);
}

void edges_print_objects(FILE *out, edge_vec *edges)
{
	vec_sort(edges, compare_edges);
	vec_each (edge, edges) {
		json_object *object = json_begin("call_site");
		const struct module *module = edge->call.module;

		json_put_position(object, &edge->at);
		json_put_text(object, "callee", edge->callee);
		json_put_text(object, "callee_symbol", edge->call.callee);
		json_put_text(object, "callee_module", module ? module->object.name : NULL);
		json_put_text(object, "static_call", edge->call.static_call);
		json_put_bool(object, "inlined", edge->inlined);
		json_put_bool(object, "tail", edge->call.tail);
		json_print(out, object);
	}
}
