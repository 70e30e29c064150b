#include "indexer/macros/compiler.h"

#include <glib.h>
#include <unistd.h>

#include "schema/base/file.h"
#include "schema/base/text.h"

enum { MAX_OUTPUT_SIZE = 1 << 28 };

/*
 * The options are those of the architecture's Makefile that its headers depend on. A missing one
 * could give a wrong value, so add only an architecture that tests/parity/macros.bats compares.
 */
static const struct target {
	const char *arch, *directory, *triple, *options;
} targets[] = {
	{ "x86_64", "x86", "x86_64-linux-gnu", "-m64 -DCC_USING_FENTRY" },
	{ "arm64", "arm64", "aarch64-linux-gnu", "-mlittle-endian" },
};

static const struct target *target_of(const struct arch *arch)
{
	for (size_t i = 0; i < COUNT_OF(targets); i++)
		if (text_is(targets[i].arch, arch->name))
			return &targets[i];
	return NULL;
}

static void add_words(struct arena *arena, string_vec *words, const char *text)
{
	for (char *rest = arena_strdup(arena, text), *word; (word = strsep(&rest, BLANKS));)
		if (*word)
			vec_push(arena, words, word);
}

static bool is_installed(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);

	return path;
}

/* Whether plain gcc makes code for the target. Distributions differ in the rest of a triple. */
static bool gcc_is_for(const struct target *target)
{
	g_autofree char *triple = NULL;
	g_autofree char *ignored = NULL;

	return g_spawn_command_line_sync("gcc -dumpmachine", &triple, &ignored, NULL, NULL) &&
	       strncmp(triple, target->triple, strcspn(target->triple, "-") + 1) == 0;
}

bool compiler_find(const struct headers *headers, const struct arch *arch, struct arena *arena,
		   string_vec *command, struct error *error)
{
	const struct target *target = target_of(arch);

	if (!target)
		return fail(error, ERROR_UNSUPPORTED,
			    "macros can be read only for x86_64 and arm64, not for %s", arch->name);

	const char *chosen = getenv("CC"), *cross = arena_join(arena, target->triple, "-gcc");

	*command = (string_vec){ 0 };
	add_words(arena, command, chosen ? chosen : "");
	if (command->count)
		return is_installed(command->at[0]) ||
		       fail(error, ERROR_INPUT, "CC names %s, which is not installed",
			    command->at[0]);

	/* The configuration has recorded what the kernel's own compiler can do. */
	const char *config =
		headers_file(headers->generated, "include/generated/autoconf.h", arena);
	const char *clang =
		is_installed("clang") ? arena_join(arena, "clang --target=", target->triple) : "";

	if (*clang && strstr(config, "CONFIG_CC_IS_CLANG 1"))
		add_words(arena, command, clang);
	else if (is_installed(cross))
		add_words(arena, command, cross);
	else
		add_words(arena, command, gcc_is_for(target) ? "gcc" : clang);
	return command->count ||
	       fail(error, ERROR_INPUT,
		    "reading macros takes a C compiler for %s; install gcc or clang, or name one in CC",
		    arch->name);
}

/* In the order of the kernel's LINUXINCLUDE. */
static void add_directories(struct compiler *compiler, const struct headers *headers,
			    const char *arch)
{
	struct arena *arena = compiler->arena;
	const char *directories[] = {
		arena_printf(arena, "%s/arch/%s/include", headers->source, arch),
		arena_printf(arena, "%s/arch/%s/include/generated", headers->generated, arch),
		arena_printf(arena, "%s/include", headers->source),
		arena_printf(arena, "%s/include", headers->generated),
		arena_printf(arena, "%s/arch/%s/include/uapi", headers->source, arch),
		arena_printf(arena, "%s/arch/%s/include/generated/uapi", headers->generated, arch),
		arena_printf(arena, "%s/include/uapi", headers->source),
		arena_printf(arena, "%s/include/generated/uapi", headers->generated),
	};

	for (size_t i = 0; i < COUNT_OF(directories); i++) {
		vec_push(arena, &compiler->directories, directories[i]);
		vec_push(arena, &compiler->prelude, arena_join(arena, "-I", directories[i]));
	}
}

bool compiler_open(struct compiler *compiler, const struct headers *headers,
		   const struct arch *arch, struct arena *arena, struct error *error)
{
	g_autoptr(GError) problem = NULL;

	*compiler = (struct compiler){ .arena = arena, .arch = arch };
	if (!compiler_find(headers, arch, arena, &compiler->command, error))
		return false;

	const struct target *target = target_of(arch);
	const char *makefile = headers_file(headers->source, "Makefile", arena);

	add_words(arena, &compiler->command,
		  "-std=gnu11 -O2 -w -fno-PIE -fshort-wchar -fno-strict-aliasing");
	add_words(arena, &compiler->command, target->options);
	if (strstr(makefile, "-funsigned-char"))
		add_words(arena, &compiler->command, "-funsigned-char");
	if (strstr(makefile, "-fms-extensions") || strstr(makefile, "CONFIG_CC_MS_EXTENSIONS"))
		add_words(arena, &compiler->command, "-fms-extensions");

	/* Before Linux 5.15, stdarg.h is the compiler's. */
	add_words(arena, &compiler->prelude, "-nostdinc -iwithprefix include -D__KERNEL__");
	add_directories(compiler, headers, target->directory);
	compiler->scratch = g_dir_make_tmp("probedex-XXXXXX", &problem);
	return compiler->scratch ||
	       fail(error, ERROR_OUTPUT, "%s; set TMPDIR to a directory for temporary files",
		    problem->message);
}

static char *scratch_file(const struct compiler *compiler, const char *name)
{
	return arena_printf(compiler->arena, "%s/%s", compiler->scratch, name);
}

void compiler_close(struct compiler *compiler)
{
	if (!compiler->scratch)
		return;
	unlink(scratch_file(compiler, "input"));
	unlink(scratch_file(compiler, "output"));
	rmdir(compiler->scratch);
	g_clear_pointer(&compiler->scratch, g_free);
}

static bool write_source(const char *path, struct bytes first, struct bytes rest,
			 struct error *error)
{
	FILE *file = fopen(path, "we");
	bool written = file && (!first.size || fwrite(first.at, first.size, 1, file)) &&
		       (!rest.size || fwrite(rest.at, rest.size, 1, file));

	return (file && fclose(file) == 0 && written) ||
	       fail(error, ERROR_OUTPUT, "cannot write %s: %m", path);
}

static char **command_for(const struct compiler *compiler, enum compiler_task task)
{
	static const char *const options[] = {
		[COMPILER_DEFINITIONS] = "-E -dD -x c",
		[COMPILER_EXPAND] = "-E -P -x c",
		[COMPILER_CHECK] = "-fsyntax-only -x cpp-output",
		[COMPILER_BUILD] = "-c -x cpp-output",
	};
	struct arena *arena = compiler->arena;
	string_vec words = compiler->command;

	vec_detach(arena, &words);
	for (uint32_t i = 0; task == COMPILER_DEFINITIONS && i < compiler->prelude.count; i++)
		vec_push(arena, &words, compiler->prelude.at[i]);
	add_words(arena, &words, options[task]);
	vec_push(arena, &words, scratch_file(compiler, "input"));
	vec_push(arena, &words, "-o");
	vec_push(arena, &words, scratch_file(compiler, "output"));
	vec_push(arena, &words, NULL);
	return (char **)words.at;
}

static bool fail_with_first(const struct compiler *compiler, const char *diagnostics,
			    struct error *error)
{
	const char *line = strstr(diagnostics, "error: ");

	while (line && line > diagnostics && line[-1] != '\n')
		line--;
	line = line ? line : diagnostics;
	return fail(error, ERROR_INPUT,
		    "%s cannot compile the headers (%.*s); name the kernel's own compiler in CC",
		    compiler->command.at[0], (int)strcspn(line, "\n"), line);
}

bool compiler_run(const struct compiler *compiler, enum compiler_task task, struct bytes first,
		  struct bytes rest, struct compiled *result, struct error *error)
{
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
	g_autoptr(GError) problem = NULL;
	g_autofree char *diagnostics = NULL;
	int status;

	*result = (struct compiled){ scratch_file(compiler, "output"), "" };
	if (!write_source(scratch_file(compiler, "input"), first, rest, error))
		return false;
	if (!g_spawn_sync(NULL, command_for(compiler, task), environment,
			  G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
			  &diagnostics, &status, &problem))
		return fail(error, ERROR_INPUT, "%s", problem->message);
	result->diagnostics = arena_strdup(compiler->arena, diagnostics);
	if (status != 0)
		return fail_with_first(compiler, diagnostics, error);
	if (task >= COMPILER_CHECK)
		return true;
	result->output = (char *)file_read(result->output, MAX_OUTPUT_SIZE, compiler->arena).at;
	return result->output ||
	       fail(error, ERROR_INPUT, "cannot read what %s wrote: %m", compiler->command.at[0]);
}

bool compiler_blames(const struct compiled *compiled, uint32_t count, bool *dropped)
{
	g_auto(GStrv) lines = g_strsplit(compiled->diagnostics, "\n", 0);
	bool any = false;

	for (char **line = lines; *line; line++) {
		bool blames = starts_with(*line, NUMBERED_FILE ":") &&
			      (strstr(*line, "error: ") || strstr(*line, "in expansion of"));
		uint64_t number = blames ? number_after(*line, ":") - 1 : count;

		if (number < count && !dropped[number])
			any = dropped[number] = true;
	}
	return any;
}

void put_source(struct buffer *source, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	put_raw(source, text, strlen(text));
}
