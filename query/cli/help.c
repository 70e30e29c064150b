/* --help. */
#include "query/cli/commands.h"
#include "query/cli/option_table.h"
#include "schema/base/text.h"

enum { HELP_COLUMN = 24 };

static const char usage[] =
	"Usage: probedex [OPTION...] [-a] DEF\n"
	"       probedex [OPTION...] --trace -a DEF... [-- PROGRAM [ARG...]]\n"
	"       probedex [OPTION...] --why [ERRNO] [--from FUNC] -- PROGRAM [ARG...]\n"
	"       probedex [OPTION...] COMMAND\n"
	"\n"
	"Probes the kernel by function, line and variable, from an index of its DWARF.\n";

static const char terms[] =
	"\n"
	"DEF    [[GROUP:]EVENT=]POINT [[NAME=]ARG[:TYPE][@user]...] [if EXPR]\n"
	"POINT  FUNC[@FILE][:LINE|+OFFSET|%return|;PATTERN], FILE:LINE or FILE;PATTERN\n"
	"       In a trace, also a tracepoint: [t:]SYSTEM:NAME\n"
	"ARG    var, a->b.c[2], *p, ((struct x *)p)->m, $params, $vars, $retval,\n"
	"       or the kernel's own %di, @symbol, +8(%si), $arg1, $stack, $comm\n"
	"       In a trace, any expression of C, with blanks only in parentheses:\n"
	"       (count / 1024), current->pid, $entry(count), per_cpu(v, 0), $tgid\n"
	"TYPE   s, u, x, s8 to x64, string, ustring, symbol, symstr, char; TYPE[N]\n"
	"       In a trace, also ip4, ip6, mac, errno, o, path, name(AF_), flags(O_),\n"
	"       text(LENGTH) and bytes(LENGTH)\n"
	"\n"
	"Exit status: 0 done; 1 not found or refused; 2 usage; 3 index missing, damaged\n"
	"or of another kernel; 4 the kernel refused. With a PROGRAM, its status.\n";

static void print_option(FILE *out, const struct option_row *row)
{
	int column = row->letter ? fprintf(out, "  -%c, --%s", row->letter, row->name)
				 : fprintf(out, "      --%s", row->name);

	if (row->value)
		column +=
			fprintf(out, "%s%s", starts_with(row->value, "[=") ? "" : " ", row->value);
	if (column + 2 > HELP_COLUMN) {
		putc('\n', out);
		column = 0;
	}
	for (const char *line = row->help; line; column = 0) {
		int length = (int)strcspn(line, "\n");

		fprintf(out, "%*s%.*s\n", HELP_COLUMN - column, "", length, line);
		line = line[length] ? line + length + 1 : NULL;
	}
}

bool command_help(struct session *session)
{
	fputs(usage, session->out);
	each_option (row) {
		if (!row->name)
			fprintf(session->out, "\n%s:\n", row->help);
		else if (row->help)
			print_option(session->out, row);
	}
	fputs(terms, session->out);
	return true;
}
