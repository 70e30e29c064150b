#include "indexer/macros/definitions.h"

#include "schema/base/text.h"

/* Each compiles after those before it in any configuration. A kernel need not have them all. */
static const char wanted[] =
	"linux/compiler-version linux/kconfig linux/compiler_types linux/kernel linux/module "
	/* Tasks */
	"linux/sched linux/sched/signal linux/sched/mm linux/sched/task linux/sched/coredump uapi/linux/sched/types linux/signal linux/ptrace linux/wait linux/cred linux/capability linux/binfmts linux/prctl linux/resource linux/futex linux/seccomp linux/cgroup "
	"linux/interrupt linux/irq linux/workqueue linux/timer linux/hrtimer linux/unistd linux/security linux/oom linux/reboot linux/ipc linux/shm linux/msg linux/sem "
	/* Memory */
	"linux/mm linux/mman linux/gfp linux/slab linux/vmalloc linux/swap linux/pagemap linux/rmap linux/hugetlb linux/memcontrol linux/mempolicy linux/dma-mapping linux/sizes "
	/* Files */
	"linux/fs linux/fcntl linux/stat linux/namei linux/mount uapi/linux/mount linux/file linux/magic linux/falloc linux/fadvise linux/xattr linux/statfs linux/poll linux/eventpoll linux/eventfd linux/inotify linux/fsnotify_backend linux/pipe_fs_i linux/splice "
	"linux/filelock linux/writeback linux/iomap linux/uio uapi/linux/io_uring linux/major linux/tty "
	/* Block devices */
	"linux/blk_types linux/bio linux/blkdev linux/blk-mq linux/ioprio "
	/* Networks */
	"linux/socket linux/net linux/in linux/in6 linux/un linux/if_ether linux/if_arp linux/if_packet linux/if_vlan linux/skbuff linux/netdevice linux/etherdevice linux/inetdevice linux/ip linux/ipv6 linux/icmp linux/icmpv6 linux/tcp linux/udp linux/netlink linux/rtnetlink linux/netfilter net/sock net/ip net/ipv6 net/tcp net/udp "
	"net/route net/ip6_route net/neighbour net/sch_generic net/inet_ecn net/inet_timewait_sock net/af_unix "
	/* Tracing */
	"linux/bpf linux/filter linux/perf_event";

/* The build gives each file its own, or they change from one use or compiler to the next. */
static const char *const unstable[] = {
	"KBUILD_MODNAME",  "KBUILD_BASENAME", "KBUILD_MODFILE",	      "__LINE__",
	"__COUNTER__",	   "__GNUC__",	      "__GNUC_MINOR__",	      "__GNUC_PATCHLEVEL__",
	"__clang_major__", "__clang_minor__", "__clang_patchlevel__", "__INCLUDE_LEVEL__",
	"_Pragma",
};

/*
 * Files of the kernel that have their own macro of one of these names mean another value by it.
 * No headers package shows that; these come from a search of the source of Linux 6.12.
 */
static const char *const reused[] = {
	"CR0",	      "CR1",
	"CR2",	      "CR3",
	"ELF_CLASS",  "ELF_GNU_PROPERTY_ALIGN",
	"FRAME_SIZE", "MAX_LINKS",
	"MSG_INFO",   "PKT_TYPE_OFFSET",
	"ST_NODEV",   "VSTART",
};

#define UNSTABLE "probedex_unstable"

static struct bytes including_source(struct arena *arena)
{
	struct buffer source = { .arena = arena };

	put_source(&source, "#define KBUILD_MODNAME \"\"\n#define KBUILD_BASENAME \"\"\n");
	for (char *rest = arena_strdup(arena, wanted), *name; (name = strsep(&rest, " "));)
		put_source(&source, "#if __has_include(<%s.h>)\n#include <%s.h>\n#endif\n", name,
			   name);
	return buffer_bytes(&source);
}

/* From a line such as: # 12 "/usr/src/linux/include/linux/mm.h" 2 */
static const char *header_of(const struct compiler *compiler, const char *marker)
{
	const char *open = strchr(marker, '"'), *close = strrchr(marker, '"');
	g_autofree char *quoted = open < close ? g_strndup(open + 1, close - open - 1) : NULL;
	g_autofree char *path = quoted ? g_strcompress(quoted) : NULL;
	const char *name = NULL;

	for (uint32_t i = 0; path && i < compiler->directories.count; i++) {
		const char *directory = compiler->directories.at[i];

		/* The first that has it, so that linux/fs.h and uapi/linux/fs.h differ. */
		if (!name && starts_with(path, directory) && path[strlen(directory)] == '/')
			name = path + strlen(directory) + 1;
	}
	return name ? arena_strdup(compiler->arena, name) : NULL;
}

/* `text` follows the directive's word. */
static void note_directive(struct definitions *definitions, const char *text, bool defines,
			   const char *header)
{
	struct arena *arena = definitions->code.arena;
	size_t length = identifier_length(text);
	char *name = arena_strndup(arena, text, length);
	struct definition *known = g_hash_table_lookup(definitions->by_name, name);

	if (!known) {
		known = arena_new(arena, struct definition);
		known->name = name;
		g_hash_table_insert(definitions->by_name, name, known);
		vec_push(arena, &definitions->all, known);
	}
	if (defines) {
		known->contested |= known->rest && !text_is(known->rest, text + length);
		known->header = header;
	}
	known->rest = defines ? text + length : NULL;
}

bool definitions_read(const struct compiler *compiler, struct definitions *definitions,
		      struct error *error)
{
	struct arena *arena = compiler->arena;
	const char *header = NULL;
	struct compiled compiled;

	*definitions = (struct definitions){ .by_name = g_hash_table_new(g_str_hash, g_str_equal),
					     .code.arena = arena,
					     .directives.arena = arena };
	if (!compiler_run(compiler, COMPILER_DEFINITIONS, including_source(arena),
			  (struct bytes){ 0 }, &compiled, error))
		return false;
	for (char *line; (line = strsep(&compiled.output, "\n"));) {
		if (starts_with(line, "#define ") || starts_with(line, "#undef ")) {
			note_directive(definitions, strchr(line, ' ') + 1, line[1] == 'd', header);
		} else {
			header = starts_with(line, "# ") ? header_of(compiler, line) : header;
			put_raw(&definitions->code, line, strlen(line));
		}
		put_byte(&definitions->code, '\n');
	}
	vec_each (each, &definitions->all)
		if ((*each)->rest)
			put_source(&definitions->directives, "#define %s%s\n", (*each)->name,
				   (*each)->rest);
	for (size_t i = 0; i < COUNT_OF(unstable); i++)
		put_source(&definitions->directives, "#undef %s\n#define %s " UNSTABLE "\n",
			   unstable[i], unstable[i]);
	vec_each (each, &definitions->all)
		if ((*each)->contested)
			put_source(&definitions->directives, "#undef %s\n#define %s " UNSTABLE "\n",
				   (*each)->name, (*each)->name);

	/* Within the headers' other macros, these do have the headers' meaning. */
	for (size_t i = 0; i < COUNT_OF(reused); i++) {
		struct definition *known = g_hash_table_lookup(definitions->by_name, reused[i]);

		if (known)
			known->contested = true;
	}
	return true;
}

void definitions_free(struct definitions *definitions)
{
	g_clear_pointer(&definitions->by_name, g_hash_table_unref);
}

const struct definition *definition_named(const struct definitions *definitions, const char *name)
{
	const struct definition *found = g_hash_table_lookup(definitions->by_name, name);

	return found && found->rest ? found : NULL;
}

/* An expansion that lacks either mark has run over several lines. */
static void take_expansions(char *output, string_vec *texts)
{
	vec_each (text, texts)
		*text = "";
	for (char *line, *end; (line = strsep(&output, "\n"));) {
		unsigned long number = *line == '@' ? strtoul(line + 1, &end, 10) : ULONG_MAX;

		if (number < texts->count && *end == '@' && ends_with(end + 1, "@") &&
		    !strstr(end, UNSTABLE)) {
			end[strlen(end) - 1] = '\0';
			texts->at[number] = g_strstrip(end + 1);
		}
	}
}

bool definitions_expand(const struct compiler *compiler, const struct definitions *definitions,
			string_vec *texts, struct error *error)
{
	bool *dropped = arena_array(compiler->arena, bool, texts->count);

	for (unsigned round = 0; round < MAX_ROUNDS; round++) {
		struct buffer uses = { .arena = compiler->arena };
		struct compiled compiled;

		put_source(&uses, NUMBERED_LINES);
		for (uint32_t i = 0; i < texts->count; i++)
			put_source(&uses, "@%u@ %s @\n", i, dropped[i] ? "" : texts->at[i]);
		if (compiler_run(compiler, COMPILER_EXPAND, buffer_bytes(&definitions->directives),
				 buffer_bytes(&uses), &compiled, error)) {
			take_expansions(compiled.output, texts);
			return true;
		}
		if (!compiler_blames(&compiled, texts->count, dropped))
			break;
	}
	return false;
}

bool text_is_balanced(const char *text)
{
	static const char opening[] = "([{", closing[] = ")]}";
	char expected[256];
	int quote = 0;
	size_t depth = 0;

	for (; *text && depth < sizeof(expected); text++) {
		if (quote && *text == '\\' && text[1])
			text++;
		else if (quote)
			quote = *text == quote ? 0 : quote;
		else if (*text == '"' || *text == '\'')
			quote = (unsigned char)*text;
		else if (strchr(opening, *text))
			expected[depth++] = closing[strchr(opening, *text) - opening];
		else if (strchr(closing, *text) ? !depth || expected[--depth] != *text
						: !depth && strchr(",;", *text))
			return false;
	}
	return !depth && !quote;
}
