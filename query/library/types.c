#include "query/library/handle.h"
#include "query/syntax/tokens.h"
#include "query/types/search.h"

typedef VEC(const struct probedex_member *) member_list;

static const struct probedex_type *export_outline(struct arena *arena,
						  const struct outline *outline);

static void add_member(struct arena *arena, struct probedex_member member, member_list *members)
{
	vec_push(arena, members, arena_copy(arena, &member, sizeof(member)));
}

static struct probedex_member export_declared(struct arena *arena, const struct declared *declared)
{
	return (struct probedex_member){ .name = declared->name,
					 .type = declared->type,
					 .size = declared->size,
					 .body = declared->body
							 ? export_outline(arena, declared->body)
							 : NULL };
}

static const struct probedex_type *export_outline(struct arena *arena,
						  const struct outline *outline)
{
	member_list members = { 0 };

	vec_each (member, &outline->members) {
		struct probedex_member own = export_declared(arena, &member->declared);

		own.bit_offset = member->bit_offset;
		own.bit_size = member->bit_size;
		add_member(arena, own, &members);
	}
	if (outline->kind == TYPE_TYPEDEF)
		add_member(arena, export_declared(arena, &outline->target), &members);
	if (outline->kind == TYPE_ENUM)
		vec_each (member, &outline->type->members)
			add_member(arena,
				   (struct probedex_member){ member->name, "", member->value,
							     .size = outline->size },
				   &members);

	struct probedex_type type = { outline->kind == TYPE_TYPEDEF ? "typedef"
								    : type_keyword(outline->kind),
				      outline->name, outline->size, list_of(arena, &members) };

	return arena_copy(arena, &type, sizeof(type));
}

static bool find_types(struct call_of_library *call)
{
	struct question *question = call->question;
	VEC(const struct probedex_type *) types = { 0 };
	struct type_name name;
	found_type_vec found;

	if (!type_name_parse(call->text, question->arena, &name, question->error) ||
	    !type_search(question, &name, &found))
		return false;
	vec_each (one, &found)
		vec_push(question->arena, &types, export_outline(question->arena, one->outline));
	call->result = (const void *)list_of(question->arena, &types);
	return true;
}

enum probedex_status probedex_types(struct probedex *handle, const char *name,
				    const struct probedex_options *options,
				    const struct probedex_type *const **types)
{
	return library_call(&(struct call_of_library){ handle, options, find_types, (void *)types,
						       .text = name ? name : "" });
}
