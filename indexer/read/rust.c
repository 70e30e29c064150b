/*
 * Names for Rust's functions.
 *
 * DWARF calls a method `read` or `lock`, and leaves the rest of its path to the DIEs
 * around it. Under that name it would answer for a C function. So it is named by its
 * whole path, with dots, which no C name has and the probe syntax allows:
 *
 *	kernel::sync::lock::{impl#3}::new<u8>	becomes		kernel.sync.lock.new
 *
 * Generic arguments are dropped, so that a function's instances share a name, as the
 * copies of an inline function do in C.
 */
#include "indexer/read/reader.h"
#include "schema/base/text.h"

static const char *path_join(struct reader *reader, const char *path, const char *name)
{
	if (!name || starts_with(name, "{impl#"))
		return path;
	if (*name == '{')
		name++; /* {closure#0} */

	int length = (int)strspn(name, IDENTIFIER_CHARACTERS);

	return length ? arena_printf(&reader->scratch, "%s%s%.*s", path, *path ? "." : "", length,
				     name)
		      : path;
}

static void note_paths(struct reader *reader, struct context *context, Dwarf_Die *parent,
		       const char *path)
{
	Dwarf_Die child;

	if (!reader_enter(reader))
		return;
	die_each_child (reader, child, parent) {
		switch (die_tag(reader, &child)) {
		case DW_TAG_subprogram:
			vec_push(&reader->scratch, &context->paths,
				 (struct rust_path){ dwarf_dieoffset(&child), path });
			break;
		case DW_TAG_namespace:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
			note_paths(reader, context, &child,
				   path_join(reader, path, dwarf_diename(&child)));
			break;
		default:
			break;
		}
	}
	reader_leave(reader);
}

const char *rust_function_name(struct reader *reader, Dwarf_Die *die, const char *name)
{
	Dwarf_Die declaration = *die;
	Dwarf_Attribute found;

	/* C calls a #[no_mangle] function by its bare name. */
	if (!dwarf_hasattr_integrate(die, DW_AT_linkage_name))
		return name;
	dwarf_formref_die(dwarf_attr(die, DW_AT_specification, &found), &declaration);

	struct context *context = context_of(reader, declaration.cu);
	uint64_t offset = dwarf_dieoffset(&declaration);

	if (!context->paths.count)
		note_paths(reader, context, &context->die, "");

	uint32_t rank = vec_rank(&context->paths, offset, offset + 1);
	const char *path = rank ? context->paths.at[rank - 1].path : "";

	return path_join(reader, *path ? path : "rust", name);
}
