#include "indexer/code/kernel.h"
#include "schema/base/text.h"

static bool has_symbol(const struct image *image, const char *name)
{
	return image_symbol(image, name) != NO_ADDRESS;
}

const char *kernel_banner(const struct image *vmlinux)
{
	struct cursor in = cursor_over(image_bytes(vmlinux, image_symbol(vmlinux, "linux_banner")));

	return get_text(&in);
}

const char *kernel_release(const struct image *vmlinux, struct arena *arena)
{
	static const char greeting[] = "Linux version ";
	const char *banner = kernel_banner(vmlinux);

	if (!starts_with(banner, greeting))
		return "";
	banner += strlen(greeting);
	return arena_strndup(arena, banner, strcspn(banner, " \n"));
}

/* A message is there exactly if the code that prints it is, and cannot be inlined away. */
static bool has_message(const struct image *image, const char *message)
{
	const struct object *object = &image->record.object;

	vec_each (section, &object->sections) {
		struct bytes content = image->content[section - object->sections.at];

		if (text_is(section->name, ".rodata") && content.size &&
		    memmem(content.at, content.size, message, strlen(message)))
			return true;
	}
	return false;
}

/* Without KALLSYMS_ALL, kallsyms has about as many symbols as the code does. */
static bool kallsyms_has_data(const struct image *image)
{
	struct cursor in =
		cursor_over(image_bytes(image, image_symbol(image, "kallsyms_num_syms")));
	uint64_t listed = get_fixed(&in, 4, image->arch->big_endian), code = 0, data = 0;

	vec_each (aliases, &image->record.alias_groups)
		vec_each (symbol, &aliases->symbols)
			*(symbol->flags & SYMBOL_CODE ? &code : &data) += 1;
	return listed > code + data / 8;
}

static uint32_t capabilities_of(const struct image *vmlinux)
{
	if (!vmlinux || !has_symbol(vmlinux, "kallsyms_num_syms"))
		return CAN_ALL & ~CAN_PROBE_NOTRACE;

	bool has_data = image_bytes(vmlinux, image_symbol(vmlinux, "kallsyms_num_syms")).size;
	bool keeps_arguments = has_symbol(vmlinux, "trace_kprobe_entry_handler");
	uint32_t can = 0;

	if (kallsyms_has_data(vmlinux))
		can |= CAN_NAME_DATA;
	if (has_data && !has_symbol(vmlinux, "within_notrace_func") &&
	    !has_message(vmlinux, "Could not probe notrace function"))
		can |= CAN_PROBE_NOTRACE;
	if (has_symbol(vmlinux, "kprobe_ftrace_handler"))
		can |= CAN_PROBE_FTRACE_SITE;
	if (has_data ? has_message(vmlinux, "$arg<N>")
		     : keeps_arguments && vmlinux->arch->argument_count)
		can |= CAN_ARG_N | (keeps_arguments ? CAN_ARG_N_ON_RETURN : 0);
	if (has_symbol(vmlinux, "print_type_char"))
		can |= CAN_TYPE_CHAR;
	if (has_message(vmlinux, "symstr"))
		can |= CAN_TYPE_SYMSTR;
	if (has_message(vmlinux, "$arg<N>, $current"))
		can |= CAN_CURRENT;
	if (has_message(vmlinux, "this_cpu_ptr(<fetcharg>)"))
		can |= CAN_THIS_CPU;
	return can;
}

struct kernel_traits kernel_traits(const struct image *vmlinux)
{
	return (struct kernel_traits){ capabilities_of(vmlinux),
				       vmlinux && has_symbol(vmlinux, "ftrace_call_adjust") };
}

static bool is_set(char **lines, const char *option)
{
	g_autofree char *setting = g_strdup_printf("CONFIG_%s=y", option);

	return g_strv_contains((const char *const *)lines, setting);
}

bool kernel_apply_config(const char *path, uint32_t *capabilities, struct error *error)
{
	g_autoptr(GError) problem = NULL;
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, &problem))
		return fail(error, ERROR_INPUT, "%s", problem->message);

	g_auto(GStrv) lines =
		g_strsplit_set(text + (starts_with(text, "\xef\xbb\xbf") ? 3 : 0), "\r\n", -1);

	for (char **line = lines; *line; line++)
		g_strstrip(*line);
	if (!strstr(text, "CONFIG_"))
		return fail(error, ERROR_INPUT,
			    "%s sets no CONFIG_ option; give the kernel's .config, uncompressed",
			    path);

	*capabilities &=
		~(uint32_t)(CAN_NAME_DATA | CAN_PROBE_NOTRACE | CAN_PROBE_FTRACE_SITE | CAN_ARG_N);
	if (is_set(lines, "KALLSYMS_ALL"))
		*capabilities |= CAN_NAME_DATA;
	if (!is_set(lines, "DYNAMIC_FTRACE") || is_set(lines, "KPROBE_EVENTS_ON_NOTRACE"))
		*capabilities |= CAN_PROBE_NOTRACE;
	if (is_set(lines, "KPROBES_ON_FTRACE"))
		*capabilities |= CAN_PROBE_FTRACE_SITE;
	if (is_set(lines, "HAVE_FUNCTION_ARG_ACCESS_API"))
		*capabilities |= CAN_ARG_N;
	else
		*capabilities &= ~(uint32_t)CAN_ARG_N_ON_RETURN;
	return true;
}
