#include "query/oops/access.h"

#include <inttypes.h>

enum { DEEPEST = 16, MOST_NAMES = 16, FURTHEST_ELEMENT = 1 << 16 };

/* A search for the members that have some bits of an object. */
struct search {
	struct question *question;
	uint64_t start, end;
	string_vec names;  /* of the numbers and pointers among them */
	const char *exact; /* the first that has just those bits, or NULL */
};

static void look_into(struct search *search, struct subobject part, const char *path,
		      const char *joint, unsigned depth);

static void look_into_array(struct search *search, const struct shape *shape, uint64_t offset,
			    const char *path, unsigned depth)
{
	uint64_t bits = 8 * type_shape(search->question, shape->target).size;
	uint64_t index = bits && search->start > offset ? (search->start - offset) / bits : 0;

	if (bits)
		look_into(search, (struct subobject){ shape->target, offset + index * bits, 0 },
			  arena_printf(search->question->arena, "%s[%" PRIu64 "]", path, index),
			  ".", depth + 1);
}

/* `joint` is what goes between the path and a member's name. */
static void look_into(struct search *search, struct subobject part, const char *path,
		      const char *joint, unsigned depth)
{
	struct arena *arena = search->question->arena;
	struct shape shape = type_shape(search->question, part.typed);
	uint64_t start = part.bit_offset, bits = part.bit_size ? part.bit_size : 8 * shape.size;

	if (start >= search->end || start + bits <= search->start || depth > DEEPEST ||
	    search->names.count == MOST_NAMES)
		return;
	if (shape.kind == TYPE_ARRAY) {
		look_into_array(search, &shape, start, path, depth);
	} else if (shape_is_aggregate(&shape)) {
		vec_each (member, &shape.type->members) {
			struct subobject own = type_subobject(&shape, member);

			own.bit_offset += start;
			if (*member->name)
				look_into(search, own,
					  arena_printf(arena, "%s%s%s", path, joint, member->name),
					  ".", depth + 1);
			else
				look_into(search, own, path, joint, depth + 1);
		}
	} else {
		vec_push(arena, &search->names, path);
		if (!search->exact && start == search->start && start + bits == search->end)
			search->exact = path;
	}
}

static bool access_through(struct question *question, const struct held_pointer *pointer,
			   const struct memory_operand *operand, struct access *access)
{
	struct typed target = type_shape(question, pointer->typed).target;
	struct shape shape = type_shape(question, target);
	uint64_t offset = operand->address - pointer->value;
	const char *name = pointer->datum.name;

	/* Past the end of a struct, another type is more likely meant than the next element. */
	if (!shape.size ||
	    offset >= shape.size * (shape_is_aggregate(&shape) ? 1 : FURTHEST_ELEMENT))
		return false;

	uint64_t index = offset / shape.size, start = 8 * (offset % shape.size);
	struct search search = {
		question, start, start + UINT64_C(8) * operand->size, { 0 }, NULL
	};

	if (index)
		name = arena_printf(question->arena, "%s[%" PRIu64 "]", name, index);
	else if (shape.kind == TYPE_ARRAY)
		name = arena_printf(question->arena, "(*%s)", name);
	else if (!shape_is_aggregate(&shape))
		name = arena_join(question->arena, "*", name);
	look_into(&search, (struct subobject){ .typed = target }, name, "->", 0);
	if (!search.names.count)
		return false;
	*access = (struct access){ .writes = operand->writes,
				   .expression = search.exact ? search.exact : *search.names.at,
				   .pointer = pointer->datum };
	vec_each (other, &search.names)
		if (*other != access->expression)
			vec_push(question->arena, &access->others, *other);
	return true;
}

bool access_of(struct question *question, const frame_values_vec *frames,
	       const struct memory_operand *operand, struct access *access)
{
	vec_each (frame, frames)
		vec_each (pointer, &frame->pointers)
			if (pointer->reg == operand->base &&
			    access_through(question, pointer, operand, access))
				return true;
	return false;
}
