#include "schema/detail.h"

void code_paths(struct codec *codec, string_vec *paths)
{
	code_length(codec, paths);
	vec_each (path, paths) {
		/* A reader bounds an array by the numbers that are left, so each element has one.
		 */
		code_u32(codec, &(uint32_t){ 0 });
		code_text(codec, path);
	}
}

void code_type_details(struct codec *codec, type_detail_vec *page)
{
	struct type_place previous = { 0 };

	code_length(codec, page);
	vec_each (detail, page) {
		code_u32(codec, &detail->flags);
		code_u32(codec, &detail->alignment);
		code_u32(codec, &detail->underlying);
		code_length(codec, &detail->members);
		vec_each (member, &detail->members) {
			code_u32(codec, &member->member);
			code_u32(codec, &member->alignment);
		}
		code_length(codec, &detail->places);
		vec_each (place, &detail->places) {
			code_step(codec, &place->path, &previous.path);
			code_step(codec, &place->line, &previous.line);
		}
	}
}

void code_function_details(struct codec *codec, function_detail_vec *page)
{
	code_length(codec, page);
	vec_each (detail, page) {
		code_u32(codec, &detail->flags);
		code_length(codec, &detail->depths);
		vec_each (depth, &detail->depths)
			code_u32(codec, depth);
	}
}

void code_object_detail(struct codec *codec, struct object_detail *detail)
{
	code_text(codec, &detail->compiler);
	code_u32(codec, &detail->flags);
	code_u32(codec, &detail->elf_type);
	code_u32(codec, &detail->elf_flags);
	code_u64(codec, &detail->entry);
	code_length(codec, &detail->sections);
	vec_each (section, &detail->sections) {
		code_u32(codec, &section->order);
		code_u32(codec, &section->type);
		code_u64(codec, &section->flags);
		code_u64(codec, &section->alignment);
	}
	code_length(codec, &detail->loose_symbols);
	vec_each (symbol, &detail->loose_symbols) {
		code_text(codec, &symbol->name);
		code_u64(codec, &symbol->value);
		code_u64(codec, &symbol->size);
		code_u32(codec, &symbol->info);
	}
	code_refs(codec, &detail->weak_symbols);
	code_refs(codec, &detail->types);
	code_refs(codec, &detail->header_globals);
}
