#include "schema/macro.h"

void code_macro_texts(struct codec *codec, string_vec *texts)
{
	code_u32(codec, &texts->count);

	/* code_length() would expect a number for each. */
	if (codec->in) {
		struct cursor *column = &codec->in->column[COLUMN_TEXT];
		uint64_t count = texts->count <= column->left && texts->count <= MAX_ARRAY
					 ? texts->count
					 : cursor_spoil(column);

		vec_make(codec->arena, texts, (uint32_t)count);
	}
	vec_each (text, texts)
		code_text(codec, text);
}

static void code_constant(struct codec *codec, struct macro *macro, struct macro *previous)
{
	int64_t value = (int64_t)macro->value;

	code_u32(codec, &macro->size);
	code_u32(codec, &macro->flags);
	code_int(codec, &value);
	macro->value = (uint64_t)value;
	code_step(codec, &macro->header, &previous->header);
	code_step(codec, &macro->order, &previous->order);
}

void code_macro_page(struct codec *codec, macro_vec *page)
{
	struct macro previous = { 0 };

	code_length(codec, page);
	vec_each (macro, page) {
		code_text(codec, &macro->name);
		code_u32(codec, &macro->kind);
		if (macro->kind == MACRO_CONSTANT)
			code_constant(codec, macro, &previous);
		if (macro->kind == MACRO_MEMBER || macro->kind == MACRO_ACCESSOR)
			code_text(codec, &macro->text);
		if (macro->kind == MACRO_ACCESSOR)
			code_text(codec, &macro->takes);
	}
}
