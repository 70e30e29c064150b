#include "query/kprobe/fetch.h"

#include "query/syntax/limits.h"
#include "schema/base/bytes.h"
#include "schema/base/text.h"

/* Where text goes. Without a buffer, it is only counted. */
struct printer {
	struct buffer *buffer;
	size_t length;
};

/* Once this is inlined, most calls copy a known number of bytes. */
__attribute__((always_inline)) static inline void print(struct printer *out, const char *text)
{
	size_t length = strlen(text);

	if (out->buffer)
		put_raw(out->buffer, text, length);
	out->length += length;
}

static void print_digits(struct printer *out, uint64_t number, unsigned base)
{
	char digits[24] = "", *first = digits + sizeof(digits) - 1;

	do
		*--first = "0123456789abcdef"[number % base];
	while (number /= base);
	print(out, first);
}

static void print_signed(struct printer *out, int64_t number, const char *plus, const char *mark)
{
	print(out, number < 0 ? "-" : plus);
	print(out, mark);
	print_digits(out, number < 0 ? -(uint64_t)number : (uint64_t)number, 10);
}

static void print_number(struct printer *out, const struct fetch_source *source)
{
	bool hex = source->notation == FORMAT_HEX && source->number;

	print(out, hex ? "\\0x" : "\\");
	if (source->notation == FORMAT_SIGNED)
		print_signed(out, source->number, "", "");
	else
		print_digits(out, (uint64_t)source->number, hex ? 16 : 10);
}

static void print_source(struct printer *out, const struct fetch_source *source)
{
	if (source->spelling) {
		print(out, source->spelling);
	} else if (source->kind == SOURCE_NUMBER) {
		print_number(out, source);
	} else if (source->from) {
		if (source->kind == SOURCE_THIS_CPU)
			print(out, "this_cpu_ptr");
		else
			print_signed(out, source->number, "+", source->user ? "u" : "");
		print(out, "(");
		print_source(out, source->from);
		print(out, ")");
	} else {
		static const char *const marks[] = { [SOURCE_REGISTER] = "%",
						     [SOURCE_SPECIAL] = "$",
						     [SOURCE_SYMBOL] = "@",
						     [SOURCE_TEXT] = "\\\"" };

		print(out, marks[source->kind]);
		print(out, source->name);
		if (source->kind == SOURCE_TEXT)
			print(out, "\"");
		else if (source->number)
			print_signed(out, source->number, "+", "");
	}
}

static void print_fetch(struct printer *out, struct fetch fetch)
{
	char text[FORMAT_TEXT_SIZE];

	print_source(out, fetch.source);
	if (!fetch.format.kind)
		return;
	print(out, ":");
	print(out, format_print(fetch.format, text));
}

static const char *finish(struct printer *out)
{
	put_byte(out->buffer, 0);
	return (const char *)out->buffer->at;
}

const char *source_text(struct arena *arena, const struct fetch_source *source)
{
	struct printer out = { &(struct buffer){ .arena = arena }, 0 };

	print_source(&out, source);
	return finish(&out);
}

const char *kprobe_line_text(struct arena *arena, const struct kprobe_line *line)
{
	struct printer out = { &(struct buffer){ .arena = arena }, 0 };
	const char *head[] = { ":", line->group, "/", line->event, " ", line->place };

	print(&out, line->on_return ? "r" : "p");
	if (line->max_active)
		print_digits(&out, line->max_active, 10);
	for (size_t i = 0; i < COUNT_OF(head); i++)
		print(&out, head[i]);
	vec_each (field, &line->fields) {
		print(&out, " ");
		if (field->name) {
			print(&out, field->name);
			print(&out, "=");
		}
		print_fetch(&out, field->fetch);
	}
	return finish(&out);
}

size_t fetch_length(struct fetch fetch)
{
	struct printer out = { 0 };

	print_fetch(&out, fetch);
	return out.length;
}

const struct fetch_source *source_new(struct arena *arena, struct fetch_source source)
{
	return arena_copy(arena, &source, sizeof(source));
}

bool source_is_text(const struct fetch_source *source)
{
	return source->kind == SOURCE_TEXT ||
	       (source->kind == SOURCE_SPECIAL && strcasecmp(source->name, "comm") == 0);
}

static bool is_stack_pointer(const struct arch *arch, const struct fetch_source *source)
{
	if (source->kind == SOURCE_SPECIAL)
		return text_is(source->name, "stack");
	return arch && source->kind == SOURCE_REGISTER &&
	       text_is(source->name, arch_register(arch, arch->stack_pointer));
}

bool source_may_fault(const struct arch *arch, const struct fetch_source *source)
{
	const struct fetch_source *pointer = source->kind == SOURCE_MEMORY ? source->from : NULL;

	if (pointer && pointer->kind == SOURCE_THIS_CPU)
		return pointer->from->kind != SOURCE_SYMBOL;
	return pointer && !is_stack_pointer(arch, pointer) &&
	       !(pointer->kind == SOURCE_SPECIAL && text_is(pointer->name, "current"));
}

bool sources_equal(const struct fetch_source *a, const struct fetch_source *b)
{
	if (a == b || !a || !b)
		return a == b;
	return a->kind == b->kind && a->number == b->number && a->user == b->user &&
	       text_is(a->name ? a->name : "", b->name ? b->name : "") &&
	       sources_equal(a->from, b->from);
}

bool fetches_equal(struct fetch a, struct fetch b)
{
	return !format_order(a.format, b.format) && sources_equal(a.source, b.source);
}

uint32_t fetch_size(struct fetch fetch, uint32_t word)
{
	uint32_t each = fetch.format.bits ? fetch.format.bits / 8U : word;

	if (fetch_is_text(fetch))
		each = 4;

	return each * (fetch.format.count ? fetch.format.count : 1);
}

/* Each dereference takes one of the kernel's steps, and some sources and formats take more. */
bool fetch_fits(struct fetch fetch)
{
	unsigned steps = fetch.format.count ? 2 : 0;

	if (fetch.format.kind == FORMAT_BITFIELD)
		steps++;
	for (const struct fetch_source *source = fetch.source; source; source = source->from)
		if (source->kind == SOURCE_SYMBOL)
			steps += 2;
		else if (source->from)
			steps++;
	return steps <= MAX_FETCH_STEPS && fetch_length(fetch) <= MAX_ARGUMENT_TEXT;
}

struct fetch fetch_of_number(struct arena *arena, uint64_t number, struct format format)
{
	return (struct fetch){ source_new(arena,
					  (struct fetch_source){ .kind = SOURCE_NUMBER,
								 .notation = format.kind,
								 .number = (int64_t)number }),
			       format };
}

struct fetch fetch_filler(struct format format)
{
	static const struct fetch_source text = { .kind = SOURCE_TEXT, .name = "?" };
	static const struct fetch_source mark = { .kind = SOURCE_NUMBER,
						  .notation = FORMAT_HEX,
						  .number = 0xdeade12d };
	static const struct fetch_source zero = { .kind = SOURCE_NUMBER };
	static const struct fetch_source nowhere = { .kind = SOURCE_MEMORY, .from = &zero };

	if (format.kind == FORMAT_STRING && !format.count)
		return (struct fetch){ &text, format };

	/* These formats need memory. A read of address 0 faults, and gives (fault) or zeros. */
	if (format.count || format.kind == FORMAT_USTRING || format.kind == FORMAT_SYMSTR)
		return (struct fetch){ &nowhere, format };
	return (struct fetch){ &mark, format };
}
