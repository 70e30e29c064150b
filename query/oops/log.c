#include "query/oops/log.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "query/oops/scan.h"

enum { MOST_PIECES = 6, ESCAPE = 033 };

/* The rest of a wrapped line comes at once, and the rest of a report soon. */
enum { LINE_MILLISECONDS = 50, REPORT_MILLISECONDS = 2000 };

static void copy_held(struct log *log)
{
	if (log->copy && log->held_size) {
		fwrite(log->held, 1, log->held_size, log->copy);
		log->mid_line = log->held[log->held_size - 1] != '\n';
	}
	log->held_size = 0;
}

void log_start_line(struct log *log)
{
	if (log->mid_line)
		putc('\n', log->copy);
	log->mid_line = false;
}

static void give_whole(struct log *log)
{
	if (log->pieces && !log->whole.too_long)
		log->take(log->context, &log->whole);
	log->pieces = 0;
}

static void append(struct log_line *line, const char *text, size_t length)
{
	line->too_long |= length > LONGEST_LOG_LINE - line->length;
	if (!line->too_long) {
		memcpy(line->text + line->length, text, length);
		line->length += length;
	}
	line->text[line->length] = '\0';
}

/* Mail puts marks before each line that it quotes. ftrace's "=>" is no such mark. */
static const char *unquoted(const char *text)
{
	const char *rest = text;

	for (const char *at = text + strspn(text, " "); *at == '>' || *at == '|';
	     at += strspn(at, " "))
		rest = ++at;
	return rest + (rest > text && *rest == ' ');
}

/* A blank that a wrap dropped is not put back, since the scanner needs none. */
static void end_piece(struct log *log)
{
	struct log_line *piece = &log->piece, *whole = &log->whole;
	const char *text = unquoted(piece->text);

	if (!log->pieces || log->pieces == MOST_PIECES || piece->too_long ||
	    !line_continues(whole->text, text)) {
		give_whole(log);
		whole->length = 0;
		whole->too_long = piece->too_long;
		whole->number = piece->number + 1;
	}
	append(whole, text, strlen(text));
	log->pieces++;
	copy_held(log);
	piece->number++;
	piece->text[0] = '\0';
	piece->length = 0;
	piece->too_long = false;
}

static void add_to_text(struct log *log, char byte)
{
	if (byte == ESCAPE)
		log->escape = AFTER_ESCAPE;
	else if (log->escape == AFTER_ESCAPE)
		log->escape = byte == '[' ? IN_SEQUENCE : PLAIN;
	else if (log->escape == IN_SEQUENCE)
		log->escape = isalpha((unsigned char)byte) ? PLAIN : IN_SEQUENCE;
	else if (byte == '\xa0' && log->piece.length &&
		 log->piece.text[log->piece.length - 1] == '\xc2')
		log->piece.text[log->piece.length - 1] =
			' '; /* web mail's space that does not break */
	else if (byte && byte != '\r')
		append(&log->piece, byte == '\t' ? " " : &byte, 1);
}

void log_add(struct log *log, const char *bytes, size_t size)
{
	for (const char *byte = bytes; byte < bytes + size; byte++) {
		if (log->held_size == sizeof(log->held)) {
			give_whole(log);
			copy_held(log);
		}
		log->held[log->held_size++] = *byte;
		if (*byte != '\n') {
			add_to_text(log, *byte);
			continue;
		}
		log->escape = PLAIN;
		end_piece(log);
	}
}

void log_end(struct log *log)
{
	if (log->held_size || log->piece.length)
		end_piece(log);
	give_whole(log);
}

static bool comes_within(int file, int milliseconds)
{
	return poll(&(struct pollfd){ .fd = file, .events = POLLIN }, 1, milliseconds) != 0;
}

static void wait_for_input(struct log *log, int file)
{
	fflush(stdout);
	if (comes_within(file, LINE_MILLISECONDS))
		return;
	give_whole(log);
	copy_held(log);
	fflush(stdout);
	if (!comes_within(file, REPORT_MILLISECONDS))
		log->pause(log->context);
	fflush(stdout);
}

bool log_read(struct log *log, int file)
{
	char bytes[64 << 10];

	while (!ferror(stdout)) {
		ssize_t size = read(file, bytes, sizeof(bytes));

		if (size < 0 && errno != EINTR && errno != EAGAIN)
			return false;
		if (!size)
			break;
		log_add(log, bytes, size > 0 ? (size_t)size : 0);
		wait_for_input(log, file);
	}
	log_end(log);
	return true;
}
