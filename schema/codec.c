#include "schema/codec.h"

void code_u64(struct codec *codec, uint64_t *value)
{
	if (codec->out)
		put_uint(&codec->out->column[COLUMN_NUMBERS], *value);
	else
		*value = get_uint(&codec->in->column[COLUMN_NUMBERS]);
}

void code_u32(struct codec *codec, uint32_t *value)
{
	if (codec->out)
		put_uint(&codec->out->column[COLUMN_NUMBERS], *value);
	else
		*value = get_u32(&codec->in->column[COLUMN_NUMBERS]);
}

void code_int(struct codec *codec, int64_t *value)
{
	uint64_t folded = zigzag(*value);

	code_u64(codec, &folded);
	*value = unzigzag(folded);
}

void code_step(struct codec *codec, uint32_t *value, uint32_t *previous)
{
	int64_t step = (int64_t)*value - *previous;

	code_int(codec, &step);
	*value = *previous += (uint32_t)step;
}

void code_text(struct codec *codec, const char **text)
{
	if (codec->out)
		put_text(&codec->out->column[COLUMN_TEXT], *text);
	else
		*text = get_text(&codec->in->column[COLUMN_TEXT]);
}

void code_bytes(struct codec *codec, struct bytes *bytes)
{
	if (codec->out)
		put_bytes(&codec->out->column[COLUMN_NUMBERS], *bytes);
	else
		*bytes = get_bytes(&codec->in->column[COLUMN_NUMBERS]);
}

/*
 * Within one object: twice the step. Into a later object: twice the step in
 * objects plus one, then the number there.
 */
void code_ref(struct codec *codec, uint64_t *ref, uint64_t *previous)
{
	uint64_t objects = ref_object(*ref) - ref_object(*previous);
	uint64_t step = objects ? objects << 1 | 1 : (*ref - *previous) << 1;
	uint64_t number = ref_number(*ref);

	code_u64(codec, &step);
	if (step & 1) {
		code_u64(codec, &number);
		*ref = ref_make(ref_object(*previous) + (uint32_t)(step >> 1), number);
	} else {
		*ref = ref_make(ref_object(*previous), *previous + (step >> 1));
	}
	*previous = *ref;
}

void code_refs(struct codec *codec, u64_vec *refs)
{
	uint64_t previous = 0;

	code_length(codec, refs);
	vec_each (ref, refs)
		code_ref(codec, ref, &previous);
}

void *code_array(struct codec *codec, void *at, uint32_t *count, size_t size)
{
	if (codec->out)
		return at;

	struct cursor *numbers = &codec->in->column[COLUMN_NUMBERS];

	/* Every element takes at least one number. */
	if (*count > numbers->left || *count > MAX_ARRAY)
		*count = (uint32_t)cursor_spoil(numbers);
	return *count ? arena_zalloc(codec->arena, *count * size) : NULL;
}
