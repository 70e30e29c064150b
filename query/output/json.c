#include "query/output/json.h"

#include "schema/base/text.h"

json_object *json_begin(const char *kind)
{
	json_object *object = json_object_new_object();

	json_put_text(object, "kind", kind);
	return object;
}

void json_print(FILE *out, json_object *object)
{
	fputs(json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN |
							     JSON_C_TO_STRING_NOSLASHESCAPE),
	      out);
	putc('\n', out);
	json_object_put(object);
}

json_object *json_string(struct bytes text)
{
	/* The buffer has room for the result, and after it for the text with a NUL. */
	char *clean = allocated(calloc(5 * text.size + 2, 1)), *end = clean;

	const uint8_t *rest =
		text.size ? memcpy(clean + 4 * text.size + 1, text.at, text.size) : NULL;

	for (size_t i = 0; i < text.size;) {
		size_t length = rest[i] < ' ' ? 1 : printable_length(rest + i);

		if (length)
			end = mempcpy(end, rest + i, length);
		else
			end += sprintf(end, "\\x%02x", rest[i]);
		i += length ? length : 1;
	}

	json_object *string = json_object_new_string_len(clean, (int)(end - clean));

	free(clean);
	return string;
}

json_object *json_text(const char *text)
{
	return text && *text ? json_string(bytes_of(text)) : NULL;
}

void json_put(json_object *object, const char *key, json_object *value)
{
	json_object *clean = json_text(key);

	json_object_object_add(object, clean ? json_object_get_string(clean) : "", value);
	json_object_put(clean);
}

void json_put_text(json_object *object, const char *key, const char *text)
{
	json_put(object, key, json_text(text));
}

void json_put_number(json_object *object, const char *key, uint64_t number)
{
	json_put(object, key, json_object_new_uint64(number));
}

void json_put_bool(json_object *object, const char *key, bool truth)
{
	json_put(object, key, json_object_new_boolean(truth));
}

void json_put_flag(json_object *object, const char *key, bool truth)
{
	if (truth)
		json_put_bool(object, key, true);
}

json_object *json_put_array(json_object *object, const char *key)
{
	json_object *array = json_object_new_array();

	json_put(object, key, array);
	return array;
}

void json_put_texts(json_object *object, const char *key, const string_vec *texts)
{
	json_object *array = json_put_array(object, key);

	vec_each (text, texts)
		json_object_array_add(array, json_text(*text));
}

json_object *json_append(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}
