#include "schema/base/bytes.h"

const char *bytes_hex(struct arena *arena, struct bytes bytes)
{
	static const char digits[] = "0123456789abcdef";
	char *text = arena_zalloc(arena, bytes.size * 2 + 1);

	for (size_t i = 0; i < bytes.size; i++) {
		text[2 * i] = digits[bytes.at[i] >> 4];
		text[2 * i + 1] = digits[bytes.at[i] & 15];
	}
	return text;
}

void buffer_grow(struct buffer *buffer, size_t more)
{
	size_t capacity = buffer->capacity * 2 + more + 16;
	uint8_t *grown = arena_alloc(buffer->arena, capacity);

	if (buffer->size)
		memcpy(grown, buffer->at, buffer->size);
	buffer->at = grown;
	buffer->capacity = capacity;
}

/* Reads the groups of a LEB128 number, and tells how many bits they held. */
static uint64_t get_leb(struct cursor *cursor, unsigned *bits)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = get_byte(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80)) {
			*bits = shift + 7;
			return cursor->bad ? 0 : value;
		}
	}
	*bits = 64;
	return cursor_spoil(cursor);
}

uint64_t get_long_uint(struct cursor *cursor)
{
	unsigned bits;

	return get_leb(cursor, &bits);
}

int64_t get_sleb(struct cursor *cursor)
{
	unsigned bits;
	uint64_t value = get_leb(cursor, &bits);

	return sign_extend(value, bits < 64 ? bits : 64);
}

const char *get_text(struct cursor *cursor)
{
	const uint8_t *end = cursor->left ? memchr(cursor->at, 0, cursor->left) : NULL;

	if (!end) {
		cursor_spoil(cursor);
		return "";
	}
	return (const char *)get_raw(cursor, (size_t)(end - cursor->at) + 1).at;
}

uint64_t get_fixed(struct cursor *cursor, unsigned size, bool big_endian)
{
	struct bytes bytes = get_raw(cursor, size);
	uint64_t value = 0;

	for (size_t i = 0; i < bytes.size; i++)
		value = value << 8 | bytes.at[big_endian ? i : bytes.size - 1 - i];
	return value;
}

uint64_t bytes_number(struct bytes bytes, size_t offset, unsigned size, bool big_endian)
{
	struct cursor in = cursor_over(bytes);

	get_raw(&in, offset);
	return get_fixed(&in, size, big_endian);
}

struct bytes bytes_of_hex(struct arena *arena, const char *text)
{
	size_t size = strlen(text) / 2;
	uint8_t *bytes = arena_alloc(arena, size);

	if (strspn(text, "0123456789abcdefABCDEF") != 2 * size || text[2 * size])
		return (struct bytes){ 0 };
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
	return (struct bytes){ bytes, size };
}

void put_sleb(struct buffer *buffer, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		put_byte(buffer, (uint8_t)(value | 0x80));
	put_byte(buffer, value & 0x7f);
}
