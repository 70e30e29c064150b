/* One JSON object a line, on json-c. docs/scripting.md is the contract. */
#ifndef QUERY_OUTPUT_JSON_H
#define QUERY_OUTPUT_JSON_H

#include <json.h>
#include <stdint.h>
#include <stdio.h>

#include "schema/base/bytes.h"

/* Makes an object whose first member is "kind". */
json_object *json_begin(const char *kind);

/* Prints the object, and frees it. */
void json_print(FILE *out, json_object *object);

/* What is not UTF-8 becomes the four characters \xNN. */
json_object *json_string(struct bytes text);

/* NULL and "" become null. */
json_object *json_text(const char *text);

/* These take the value over. */
void json_put(json_object *object, const char *key, json_object *value);
void json_put_text(json_object *object, const char *key, const char *text);
void json_put_number(json_object *object, const char *key, uint64_t number);
void json_put_bool(json_object *object, const char *key, bool truth);

/* Adds true, or else nothing. */
void json_put_flag(json_object *object, const char *key, bool truth);

/* Adds an array of texts. */
void json_put_texts(json_object *object, const char *key, const string_vec *texts);

/* Adds an empty array, and returns it. */
json_object *json_put_array(json_object *object, const char *key);

/* Appends an empty object to an array, and returns it. */
json_object *json_append(json_object *array);

#endif
