/*
 * For the tracepoint sched_wakeup, the kernel's data has
 *
 *	event_sched_wakeup -> event_class_sched_wakeup_template -> "sched"
 *	                                                        -> trace_event_fields_...
 *
 * where the last has each field's type and name as text. Members have moved between versions, so a
 * pointer is known by the name of what it leads to.
 */
#include <elf.h>

#include "indexer/code/kernel.h"
#include "schema/base/text.h"

enum { MOST_WORDS = 4096, LONGEST_TEXT = 256 };

/* The rest of the name of a symbol at this very address, without what LTO appends; or NULL. */
static const char *name_after(const struct image *image, uint64_t address, const char *prefix,
			      struct arena *arena)
{
	const struct aliases *aliases =
		address == NO_ADDRESS ? NULL : image_aliases(image, address);

	if (!aliases || aliases->address != address)
		return NULL;
	vec_each (symbol, &aliases->symbols) {
		if (!starts_with(symbol->name, prefix))
			continue;

		const char *rest = symbol->name + strlen(prefix);

		return arena_strndup(arena, rest, strcspn(rest, "."));
	}
	return NULL;
}

static uint64_t count_words(const struct image *image, uint64_t symbol)
{
	return MIN(image_aliases(image, symbol)->symbols.at->size / image->arch->word, MOST_WORDS);
}

static uint64_t word_of(const struct image *image, uint64_t symbol, uint64_t number)
{
	return image_pointer(image, symbol + number * image->arch->word);
}

static const char *text_at(const struct image *image, uint64_t address, struct arena *arena)
{
	struct bytes bytes =
		address == NO_ADDRESS ? (struct bytes){ 0 } : image_bytes(image, address);

	return bytes.size ? arena_strndup(
				    arena, (const char *)bytes.at,
				    strnlen((const char *)bytes.at, MIN(bytes.size, LONGEST_TEXT)))
			  : "";
}

/* Such a type is `__data_loc char[]` or `__rel_loc u8[]`, and the name comes next. */
static void add_dynamic_fields(const struct image *image, uint64_t fields,
			       struct stored_event *event, struct arena *arena)
{
	for (uint64_t i = 0; i + 1 < count_words(image, fields); i++) {
		const char *type = text_at(image, word_of(image, fields, i), arena);

		if (!starts_with(type, "__data_loc ") && !starts_with(type, "__rel_loc "))
			continue;
		type = strchr(type, ' ') + 1;
		vec_push(arena, &event->dynamic,
			 (struct dynamic_field){
				 text_at(image, word_of(image, fields, i + 1), arena),
				 arena_strndup(arena, type, strcspn(type, "[")) });
	}
}

static void add_event(struct image *image, uint64_t address, struct arena *arena)
{
	/* An event starts with the two pointers of a list. */
	uint64_t class = word_of(image, address, 2);
	struct stored_event event = { .class = name_after(image, class, "event_class_", arena) };

	if (!event.class || starts_with(event.class, "syscall_") ||
	    starts_with(event.class, "ftrace_"))
		return;
	event.name = name_after(image, address, "event_", arena);
	event.system = text_at(image, word_of(image, class, 0), arena);
	for (uint64_t i = 0; i < count_words(image, class); i++)
		if (name_after(image, word_of(image, class, i), "trace_event_fields_", arena))
			add_dynamic_fields(image, word_of(image, class, i), &event, arena);
	vec_push(arena, &image->record.tracepoints.events, event);
}

static void add_system_calls(struct image *image, struct arena *arena)
{
	const char *prefix = image->arch->machine == EM_AARCH64 ? "__arm64_sys_" : "__x64_sys_";
	uint64_t table = image_symbol(image, "sys_call_table");

	for (uint32_t i = 0; table != NO_ADDRESS && i < count_words(image, table); i++) {
		const char *name = name_after(image, word_of(image, table, i), prefix, arena);

		if (name && !text_is(name, "ni_syscall"))
			vec_push(arena, &image->record.tracepoints.system_calls,
				 (struct stored_system_call){ name, i });
	}
}

static int compare_events(const void *a, const void *b)
{
	const struct stored_event *x = a, *y = b;
	int order = strcmp(x->name, y->name);

	return order ? order : strcmp(x->class, y->class);
}

void kernel_find_tracepoints(struct image *image, struct arena *arena)
{
	vec_each (aliases, &image->record.alias_groups)
		if (!(aliases->symbols.at->flags & SYMBOL_CODE) &&
		    starts_with(aliases->symbols.at->name, "event_"))
			add_event(image, aliases->address, arena);
	vec_sort(&image->record.tracepoints.events, compare_events);
	add_system_calls(image, arena);
}
