#include "query/oops/log.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "query/oops/binary.h"
#include "query/oops/journal.h"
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

void log_insert(struct log *log, struct bytes lines)
{
	if (!lines.size)
		return;
	if (log->mid_line)
		putc('\n', log->copy);
	log->mid_line = false;
	fwrite(lines.at, 1, lines.size, log->copy);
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
	return rest > text && *rest == ' ' ? rest + 1 : rest;
}

/* Gives each line of an entry's message, in the form that journalctl prints by default. */
static void give_entry(struct log *log, const struct journal_line *entry)
{
	struct log_line *whole = &log->whole;

	for (const char *at = entry->message; at && *at; at += strspn(at, "\n")) {
		size_t length = strcspn(at, "\n");

		whole->length = 0;
		whole->too_long = false;
		whole->number = log->piece.number + 1;
		append(whole, entry->host, strlen(entry->host));
		append(whole, " kernel: ", strlen(" kernel: "));
		append(whole, at, length);
		log->pieces = 1;
		give_whole(log);
		at += length;
	}
}

/* False if the piece is not part of a journal's entry. */
static bool take_journal_piece(struct log *log, const char *text)
{
	struct arena arena;
	struct journal_line entry;

	arena_init(&arena);
	DEFER(arena_free, &arena);
	if (log->piece.too_long || !journal_scan(text, &arena, &entry))
		return false;
	give_whole(log);
	copy_held(log);
	give_entry(log, &entry);
	return true;
}

/* A blank that a wrap dropped is not put back, since the scanner needs none. */
static void take_piece(struct log *log, const char *text)
{
	struct log_line *piece = &log->piece, *whole = &log->whole;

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
}

static void end_piece(struct log *log)
{
	struct log_line *piece = &log->piece;
	const char *text = unquoted(piece->text);

	if (!take_journal_piece(log, text))
		take_piece(log, text);
	piece->text[0] = '\0';
	piece->length = 0;
	piece->too_long = false;
	log->escape = PLAIN;
}

/*
 * Carriage returns that no newline follows end a line too. In a log that has newlines, they are a
 * console's, which may also send one after each newline.
 */
static void take_carriage_returns(struct log *log)
{
	if (log->has_newlines && log->piece.length)
		end_piece(log);
	for (unsigned i = 0; !log->has_newlines && i < log->carriage_returns; i++) {
		end_piece(log);
		log->piece.number++;
	}
	log->carriage_returns = 0;
}

/* Drops NULs and escape sequences. A tab, or web mail's no-break space, becomes a blank. */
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
		log->piece.text[log->piece.length - 1] = ' ';
	else if (byte)
		append(&log->piece, byte == '\t' ? " " : &byte, 1);
}

void log_add(struct log *log, const char *bytes, size_t size)
{
	for (const char *byte = bytes; byte < bytes + size; byte++) {
		if (log->held_size == sizeof(log->held)) {
			give_whole(log);
			copy_held(log);
		}
		if (log->carriage_returns && *byte && *byte != '\r' && *byte != '\n')
			take_carriage_returns(log);
		log->held[log->held_size++] = *byte;
		if (*byte == '\r') {
			log->carriage_returns++;
		} else if (*byte == '\n') {
			end_piece(log);
			log->piece.number++;
			log->has_newlines = true;
			log->carriage_returns = 0;
		} else {
			add_to_text(log, *byte);
		}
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

bool log_read(struct log *log, int file, const char *name, struct error *error)
{
	uint8_t bytes[64 << 10];
	const char *advice = NULL;
	bool is_at_start = true, starts_line = true;

	while (!ferror(stdout) && !advice) {
		ssize_t size = read(file, bytes, sizeof(bytes));

		if (size < 0 && errno != EINTR && errno != EAGAIN)
			return fail(error, ERROR_INPUT, "cannot read %s: %m", name);
		if (!size)
			break;
		if (size > 0) {
			struct bytes text = { bytes, (size_t)size };

			text.size = binary_find(text, starts_line, &advice);

			const char *why_no_text =
				is_at_start ? binary_advice_for_start(text) : NULL;

			if (why_no_text)
				return fail(error, ERROR_INPUT, "%s %s", name, why_no_text);
			log_add(log, (const char *)text.at, text.size);
			starts_line = bytes[size - 1] == '\n';
			is_at_start = is_at_start && !text.size;
		}
		if (!advice)
			wait_for_input(log, file);
	}
	log_end(log);
	if (!advice)
		return true;
	if (is_at_start)
		return fail(error, ERROR_INPUT, "%s %s", name, advice);
	return fail(error, ERROR_INPUT, "what follows line %" PRIu64 " of %s %s", log->piece.number,
		    name, advice);
}
