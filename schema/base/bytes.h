/*
 * Writing and reading bytes. Every stored byte, of an index or of DWARF that
 * libdw leaves to us, is read through the one cursor here.
 */
#ifndef SCHEMA_BASE_BYTES_H
#define SCHEMA_BASE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "schema/base/arena.h"

/* A view of bytes that something else owns. */
struct bytes {
	const uint8_t *at;
	size_t size;
};

/* Without its NUL. */
static inline struct bytes bytes_of(const char *text)
{
	return (struct bytes){ (const uint8_t *)text, strlen(text) };
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
	return a.size == b.size && (!a.size || memcmp(a.at, b.at, a.size) == 0);
}

/* Lower-case hexadecimal, as build ids are written. */
const char *bytes_hex(struct arena *arena, struct bytes bytes);

/* The reverse. Empty unless the text is pairs of digits. */
struct bytes bytes_of_hex(struct arena *arena, const char *text);

/* Bytes being written. Set `arena` and leave the rest zero. */
struct buffer {
	struct arena *arena;
	uint8_t *at;
	size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);

/* Makes room for `more` bytes and returns where they go, without counting them as written. */
static inline uint8_t *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (buffer->capacity - buffer->size <= more)
		buffer_grow(buffer, more);
	return buffer->at + buffer->size;
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return (struct bytes){ buffer->at, buffer->size };
}

static inline void put_raw(struct buffer *buffer, const void *data, size_t size)
{
	if (size)
		memcpy(buffer_reserve(buffer, size), data, size);
	buffer->size += size;
}

static inline void put_byte(struct buffer *buffer, uint8_t byte)
{
	*buffer_reserve(buffer, 1) = byte;
	buffer->size++;
}

/* Unsigned LEB128. */
static inline void put_uint(struct buffer *buffer, uint64_t value)
{
	uint8_t *out = buffer_reserve(buffer, 10);

	for (; value >= 0x80; value >>= 7)
		*out++ = (uint8_t)(value | 0x80);
	*out++ = (uint8_t)value;
	buffer->size = (size_t)(out - buffer->at);
}

/* Zigzag maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ... */
static inline uint64_t zigzag(int64_t value)
{
	return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t unzigzag(uint64_t value)
{
	return (int64_t)((value >> 1) ^ -(value & 1));
}

static inline void put_int(struct buffer *buffer, int64_t value)
{
	put_uint(buffer, zigzag(value));
}

/* DWARF's signed LEB128. */
void put_sleb(struct buffer *buffer, int64_t value);

/* A length, then the bytes. */
static inline void put_bytes(struct buffer *buffer, struct bytes bytes)
{
	put_uint(buffer, bytes.size);
	put_raw(buffer, bytes.at, bytes.size);
}

/* The text and its NUL. */
static inline void put_text(struct buffer *buffer, const char *text)
{
	put_raw(buffer, text, strlen(text) + 1);
}

/*
 * Bytes being read. A read past the end sets `bad`, and from then on every
 * read gives zero or nothing, so a decoder checks once, when it is done.
 */
struct cursor {
	const uint8_t *at;
	size_t left;
	bool bad;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
	return (struct cursor){ bytes.at, bytes.size, false };
}

static inline uint64_t cursor_spoil(struct cursor *cursor)
{
	cursor->left = 0;
	cursor->bad = true;
	return 0;
}

static inline struct bytes get_raw(struct cursor *cursor, uint64_t size)
{
	struct bytes bytes = { cursor->at, size };

	if (size > cursor->left)
		bytes.size = cursor_spoil(cursor);
	if (bytes.size) {
		cursor->at += size;
		cursor->left -= size;
	}
	return bytes;
}

static inline uint8_t get_byte(struct cursor *cursor)
{
	if (!cursor->left)
		return (uint8_t)cursor_spoil(cursor);
	cursor->left--;
	return *cursor->at++;
}

uint64_t get_long_uint(struct cursor *cursor);

static inline uint64_t get_uint(struct cursor *cursor)
{
	if (cursor->left && cursor->at[0] < 0x80)
		return get_byte(cursor);
	if (cursor->left < 2 || cursor->at[1] >= 0x80)
		return get_long_uint(cursor);

	const uint8_t *at = get_raw(cursor, 2).at;

	return (uint64_t)(at[0] & 0x7f) | (uint64_t)at[1] << 7;
}

static inline int64_t get_int(struct cursor *cursor)
{
	return unzigzag(get_uint(cursor));
}

/* A number that must be below `limit`. */
static inline uint64_t get_below(struct cursor *cursor, uint64_t limit)
{
	uint64_t value = get_uint(cursor);

	return value < limit ? value : cursor_spoil(cursor);
}

static inline uint32_t get_u32(struct cursor *cursor)
{
	return (uint32_t)get_below(cursor, UINT64_C(1) << 32);
}

static inline struct bytes get_bytes(struct cursor *cursor)
{
	return get_raw(cursor, get_uint(cursor));
}

/* Points into the cursor's bytes. */
const char *get_text(struct cursor *cursor);

/* DWARF's signed LEB128. */
int64_t get_sleb(struct cursor *cursor);

/* An unsigned number of up to eight bytes. */
uint64_t get_fixed(struct cursor *cursor, unsigned size, bool big_endian);

/* The same at an offset. 0 if there are too few bytes. */
uint64_t bytes_number(struct bytes bytes, size_t offset, unsigned size, bool big_endian);

/* The low `bits` bits of a number, 1 to 64. */
static inline uint64_t low_bits(uint64_t value, unsigned bits)
{
	return value & UINT64_MAX >> (-bits & 63);
}

/* The same, taken as signed. */
static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
	uint64_t sign = UINT64_C(1) << ((bits - 1) & 63);

	return (int64_t)(((value & (sign | (sign - 1))) ^ sign) - sign);
}

#endif
