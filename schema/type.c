#include "schema/type.h"

enum { NAME = 1, SIZE = 2, ENCODING = 4, TARGET = 8, MEMBERS = 16, DEFINITIONS = 32 };

static unsigned fields_of(uint32_t kind)
{
	static const uint8_t fields[] = {
		[TYPE_BASE] = NAME | SIZE | ENCODING,
		[TYPE_POINTER] = TARGET,
		[TYPE_CONST] = TARGET,
		[TYPE_VOLATILE] = TARGET,
		[TYPE_RESTRICT] = TARGET,
		[TYPE_ATOMIC] = TARGET,
		[TYPE_TYPEDEF] = NAME | TARGET,
		[TYPE_ARRAY] = SIZE | TARGET,
		[TYPE_STRUCT] = SIZE | MEMBERS,
		[TYPE_UNION] = SIZE | MEMBERS,
		[TYPE_ENUM] = SIZE | ENCODING | MEMBERS,
		[TYPE_FUNCTION] = TARGET | MEMBERS,
		[TYPE_TAG] = NAME | ENCODING | DEFINITIONS,
		[TYPE_OTHER] = NAME | SIZE,
	};

	return kind < COUNT_OF(fields) ? fields[kind] : 0;
}

static void code_members(struct codec *codec, struct type *type)
{
	uint64_t previous = 0;

	code_length(codec, &type->members);
	vec_each (member, &type->members) {
		int64_t step = (int64_t)((uint64_t)member->value - previous);

		if (type->kind != TYPE_ENUM)
			code_u32(codec, &member->type);
		if (type->kind == TYPE_FUNCTION) {
			member->name = "";
			continue;
		}
		if (type->kind != TYPE_ENUM)
			code_u32(codec, &member->bit_size);
		code_text(codec, &member->name);
		code_int(codec, &step);
		previous += (uint64_t)step;
		member->value = (int64_t)previous;
	}
}

void code_type(struct codec *codec, struct type *type)
{
	code_u32(codec, &type->kind);

	unsigned fields = fields_of(type->kind);

	if (fields & NAME)
		code_text(codec, &type->name);
	else
		type->name = "";
	if (fields & SIZE)
		code_u64(codec, &type->size);
	if (fields & ENCODING)
		code_u32(codec, &type->encoding);
	if (fields & TARGET)
		code_u32(codec, &type->target);
	if (fields & MEMBERS)
		code_members(codec, type);
	if (fields & DEFINITIONS) {
		code_length(codec, &type->definitions);
		vec_each (definition, &type->definitions) {
			code_u32(codec, &definition->type);
			code_refs(codec, &definition->units);
		}
	}
}
