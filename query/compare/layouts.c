#include "query/compare/layouts.h"

#include <inttypes.h>

#include "query/syntax/tokens.h"
#include "query/types/search.h"
#include "schema/base/text.h"

/* A member, an enumerator, or what a typedef stands for. */
struct part_of_type {
	const char *name;
	const char *type; /* with its size; "" for an enumerator */
	int64_t place;	  /* in bits; or an enumerator's value */
};

typedef VEC(struct part_of_type) part_of_type_vec;

static const char *type_text(struct arena *arena, const struct declared *declared, uint32_t bits)
{
	if (bits)
		return arena_printf(arena, "%s:%u", declared->type, bits);
	if (declared->size == SIZE_UNKNOWN)
		return declared->type;
	return arena_printf(arena, "%s (%" PRIu64 " byte%s)", declared->type, declared->size,
			    plural(declared->size));
}

/* A member of a struct without a tag has the name that C gives it, as `a.b`, or just `b`. */
static void add_parts(struct arena *arena, const struct outline *outline, const char *prefix,
		      part_of_type_vec *parts)
{
	if (outline->kind == TYPE_TYPEDEF && outline->target.body)
		add_parts(arena, outline->target.body, prefix, parts);
	else if (outline->kind == TYPE_TYPEDEF)
		vec_push(arena, parts,
			 (struct part_of_type){ outline->name,
						type_text(arena, &outline->target, 0), 0 });
	if (outline->kind == TYPE_ENUM)
		vec_each (enumerator, &outline->type->members)
			vec_push(arena, parts,
				 (struct part_of_type){ enumerator->name, "", enumerator->value });
	vec_each (member, &outline->members) {
		const struct declared *declared = &member->declared;
		const char *name = arena_join(arena, prefix, declared->name);

		if (declared->body && declared->body->kind != TYPE_ENUM &&
		    text_is(declared->declarator, declared->name))
			add_parts(arena, declared->body,
				  *declared->name ? arena_join(arena, name, ".") : prefix, parts);
		else if (*declared->name)
			vec_push(arena, parts,
				 (struct part_of_type){
					 name, type_text(arena, declared, member->bit_size),
					 (int64_t)member->bit_offset });
	}
}

static const struct part_of_type *part_named(const part_of_type_vec *parts, const char *name)
{
	vec_each (part, parts)
		if (text_is(part->name, name))
			return part;
	return NULL;
}

static const char *place_text(struct arena *arena, const struct part_of_type *part)
{
	if (!*part->type)
		return arena_printf(arena, "%" PRId64, part->place);
	if (part->place % 8)
		return arena_printf(arena, "at %" PRId64 ", bit %" PRId64, part->place / 8,
				    part->place % 8);
	return arena_printf(arena, "at %" PRId64, part->place / 8);
}

static const char *part_text(struct arena *arena, const struct part_of_type *part)
{
	return arena_printf(arena, "%s%s%s", part->type, *part->type ? " " : "",
			    place_text(arena, part));
}

static void compare_outlines(struct arena *arena, const struct outline *old,
			     const struct outline *new, string_vec *said)
{
	part_of_type_vec before = { 0 }, after = { 0 };

	add_parts(arena, old, "", &before);
	add_parts(arena, new, "", &after);
	if (old->size != new->size && old->size != SIZE_UNKNOWN &&new->size != SIZE_UNKNOWN)
		vec_push(arena, said,
			 arena_printf(arena, "it had %" PRIu64 " bytes, and has %" PRIu64 " now",
				      old->size, new->size));
	vec_each (part, &before)
		if (!part_named(&after, part->name))
			vec_push(arena, said,
				 arena_printf(arena, "%s is gone, and was %s", part->name,
					      part_text(arena, part)));
	vec_each (part, &after) {
		const struct part_of_type *earlier = part_named(&before, part->name);

		if (!earlier)
			vec_push(arena, said,
				 arena_printf(arena, "%s is new, and is %s", part->name,
					      part_text(arena, part)));
		else if (!text_is(earlier->type, part->type))
			vec_push(arena, said,
				 arena_printf(arena, "%s was %s, and is %s now", part->name,
					      part_text(arena, earlier), part_text(arena, part)));
		else if (earlier->place != part->place)
			vec_push(arena, said,
				 arena_printf(arena, "%s was %s, and is %s now", part->name,
					      place_text(arena, earlier), place_text(arena, part)));
	}
}

static bool has_rivals(const found_type_vec *types)
{
	vec_each (type, types)
		if (type->users.count && type != types->at)
			return true;
	return false;
}

/* A typedef comes after what it stands for, so the two lists are paired from their ends. */
static void compare_found(struct arena *arena, const found_type_vec *old, const found_type_vec *new,
			  struct comparison *comparison)
{
	if (has_rivals(old) || has_rivals(new)) {
		comparison->verdict = VERDICT_UNKNOWN;
		vec_push(
			arena, &comparison->reasons,
			"it has several definitions; choose one with -m, or print them with --type");
		return;
	}
	for (uint32_t i = old->count, j = new->count; i &&j;)
		compare_outlines(arena, old->at[--i].outline, new->at[--j].outline,
				 &comparison->reasons);
	if (comparison->reasons.count)
		comparison->verdict = VERDICT_CHANGED;
}

bool layout_compare(const struct kernel_pair *kernels, const char *text,
		    struct comparison *comparison)
{
	struct question *old = kernels->old, *new = kernels->new;
	found_type_vec before, after;
	struct type_name name;

	*comparison = (struct comparison){ .verdict = VERDICT_SAME };
	if (!type_name_parse(text, new->arena, &name, new->error))
		return false;

	bool was_there = type_search(old, &name, &before),
	     is_there = type_search(new, &name, &after);

	if (was_there && is_there) {
		compare_found(new->arena, &before, &after, comparison);
	} else if (was_there) {
		comparison->verdict = VERDICT_BROKEN;
		vec_push(new->arena, &comparison->reasons,
			 arena_strdup(new->arena, new->error->message));
	} else if (is_there) {
		comparison->verdict = VERDICT_CHANGED;
		vec_push(new->arena, &comparison->reasons, "the old kernel has no such type");
	}
	return was_there || is_there;
}
