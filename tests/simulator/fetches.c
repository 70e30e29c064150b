#include "tests/simulator/fetches.h"

#include <assert.h>

#include "schema/base/text.h"

const char *line_format(const struct kprobe_line *line, const uint32_t *offsets, uint32_t word,
			struct arena *arena)
{
	const char *format = arena_printf(arena, "\tfield:long %s;\toffset:0;\tsize:%u;\n",
					  line->on_return ? "__probe_func" : "__probe_ip", word);
	uint32_t next = word;

	vec_each (field, &line->fields) {
		uint32_t size = fetch_size(field->fetch, word);

		format = arena_printf(arena, "%s\tfield:u8 %s;\toffset:%u;\tsize:%u;\n", format,
				      field->name, offsets ? *offsets++ : next, size);
		next += size;
	}
	return format;
}

static bool read_number(const struct moment *moment, uint64_t address, unsigned size,
			uint64_t *number)
{
	uint64_t offset = address - moment->memory_start;

	*number = 0;
	if (offset > moment->memory.size - size)
		return false;
	memcpy(number, moment->memory.at + offset, size);
	return true;
}

/* Gives a register's value, or the address of some memory. False for a fault. */
static bool locate(const struct fetch_source *source, const struct moment *moment, uint64_t *number)
{
	const struct arch *arch = arch_named("x86_64");

	if (source->kind == SOURCE_REGISTER) {
		uint64_t dwarf = 0;

		while (!text_is(arch_register(arch, dwarf), source->name))
			dwarf++;
		*number = moment->registers[dwarf];
		return true;
	}
	assert(source->kind == SOURCE_MEMORY);
	if (!locate(source->from, moment, number) ||
	    (source->from->kind == SOURCE_MEMORY && !read_number(moment, *number, 8, number)))
		return false;
	*number += (uint64_t)source->number;
	return true;
}

/* With its NUL; or empty after a fault. */
static struct bytes fetch_text(struct fetch fetch, const struct moment *moment)
{
	uint64_t address, number;

	if (source_is_text(fetch.source))
		return (struct bytes){ (const uint8_t *)moment->task_name,
				       strlen(moment->task_name) + 1 };
	if (!locate(fetch.source, moment, &address))
		return (struct bytes){ 0 };
	if (fetch.format.kind == FORMAT_SYMSTR)
		return (struct bytes){ (const uint8_t *)"symbol",
				       read_number(moment, address, 8, &number) ? sizeof("symbol")
										: 0 };
	for (size_t size = 1; read_number(moment, address + size - 1, 1, &number); size++)
		if (!number)
			return (struct bytes){ moment->memory.at + (address - moment->memory_start),
					       size };
	return (struct bytes){ 0 };
}

/* A fault gives 0. */
static void put_numbers(struct buffer *record, struct fetch fetch, const struct moment *moment)
{
	unsigned size = fetch.format.bits / 8U;

	for (unsigned i = 0; i < fetch.format.count || !i; i++) {
		uint64_t number;

		if (!locate(fetch.source, moment, &number))
			number = 0;
		else if (fetch.source->kind == SOURCE_MEMORY)
			read_number(moment, number + (uint64_t)i * size, size, &number);
		if (fetch.format.kind == FORMAT_BITFIELD)
			number = low_bits(number >> fetch.format.shift, fetch.format.width);
		put_raw(record, &number, size);
	}
}

struct bytes line_record(const struct kprobe_line *line, const struct moment *moment,
			 struct arena *arena)
{
	struct buffer record = { .arena = arena }, texts = { .arena = arena };
	size_t fixed = sizeof(uint64_t);

	vec_each (field, &line->fields)
		fixed += fetch_size(field->fetch, 8);
	put_raw(&record, &moment->registers[MOMENT_IP], sizeof(uint64_t));
	vec_each (field, &line->fields) {
		if (!fetch_is_text(field->fetch)) {
			put_numbers(&record, field->fetch, moment);
			continue;
		}

		struct bytes text = fetch_text(field->fetch, moment);

		put_raw(&record, &(uint32_t){ (uint32_t)(text.size << 16 | (fixed + texts.size)) },
			sizeof(uint32_t));
		put_raw(&texts, text.at, text.size);
	}
	put_raw(&record, texts.at, texts.size);
	return buffer_bytes(&record);
}
