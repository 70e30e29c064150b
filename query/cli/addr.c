/* --addr: what is at an address. */
#include <inttypes.h>

#include "query/cli/commands.h"
#include "query/output/objects.h"
#include "query/sites/frames.h"
#include "query/target/checks.h"
#include "query/target/load_map.h"
#include "schema/base/text.h"

/* Gives the module of "[MODULE]" or "[MODULE BUILD-ID]", or NULL if there is none. */
static const char *module_tag(struct arena *arena, const char *text)
{
	const char *open = strchr(text, '[');

	return open && identifier_length(open + 1)
		       ? arena_strndup(arena, open + 1, strcspn(open + 1, "]" BLANKS))
		       : NULL;
}

/* An oops prints an offset in hexadecimal with a size, but -D and crash print it in decimal. */
static bool check_one_meaning(const char *symbol, const char *offset, struct error *error)
{
	uint64_t decimal, hexadecimal;

	if (offset[strspn(offset, DIGITS)] || !parse_number(offset, 10, &decimal) ||
	    !parse_number(offset, 16, &hexadecimal) || decimal == hexadecimal)
		return true;
	return fail(error, ERROR_AMBIGUOUS,
		    "the offset in %s+%s has two meanings; write %s+%#" PRIx64
		    " if it is decimal, as -D and crash print it, or %s+%#" PRIx64
		    " if it is hexadecimal",
		    symbol, offset, symbol, decimal, symbol, hexadecimal);
}

/* Takes a link-time address, an offset into a module's .text, or NAME+0xOFFSET[/0xSIZE]. */
static bool written_position(struct session *session, char *text, const char *given,
			     struct position *position)
{
	struct question *question = &session->question;
	struct printed_frame frame = { .symbol = strchr(text, '+') ? strsep(&text, "+") : NULL,
				       .module = module_tag(question->arena, given),
				       .returns = session->options->returns };

	if (frame.symbol && !check_one_meaning(frame.symbol, text, question->error))
		return false;
	if (!parse_number(frame.symbol ? strsep(&text, "/") : text, 16, &frame.offset) ||
	    (frame.symbol && text && !parse_number(text, 16, &frame.size)))
		return fail(question->error, ERROR_SYNTAX,
			    "'%s' is not a hexadecimal address or SYMBOL+OFFSET", given);
	return question_has_index(question) &&
	       (frame.symbol ? frame_position(question, &frame, position)
			     : linked_position(question, frame.offset, frame.returns, position));
}

static bool live_position(struct session *session, const struct load_map *load_map, uint64_t live,
			  struct position *position)
{
	if (!session->options->returns)
		return load_map_position(load_map, &session->question, live, position);

	/* A return address stands for the call that ends there. */
	if (!load_map_position(load_map, &session->question, live - 1, position))
		return false;
	position->offset++;
	return true;
}

static bool print_address(struct session *session, const struct load_map *load_map,
			  const char *given)
{
	const struct options *options = session->options;
	struct question *question = &session->question;
	const char *start = text_trimmed(question->arena, given);
	char *text = arena_strndup(question->arena, start, strcspn(start, "[" BLANKS));
	struct position position = { 0 };
	uint64_t live;
	bool found = options->live && parse_number(text, 16, &live)
			     ? live_position(session, load_map, live, &position)
			     : written_position(session, text, given, &position);

	if (!found)
		return false;
	if (!position.symbol)
		return fail(question->error, ERROR_NOT_FOUND, "no symbol is at %s%s", given,
			    options->live ? ""
					  : "; for an address of the running kernel, add --live");
	if (options->json) {
		json_object *object = json_begin("address");

		json_put_position(object, &position);
		json_print(session->out, object);
	} else {
		print_position(session->out, &position);
	}
	return true;
}

static bool read_load_map(const struct session *session, struct question *question,
			  struct load_map *load_map)
{
	return !session->options->live || (check_vmlinux(&session->kernel, question) &&
					   load_map_read(load_map, &session->kernel, question));
}

static bool print_line_address(struct session *session, void *load_map)
{
	return print_address(session, load_map, session->subject->text);
}

/* The load map is read with a question of its own, since the session's is cleared for each line. */
static bool print_lines_addresses(struct session *session)
{
	struct question *question = &session->question, lasting;
	struct load_map load_map;

	if (session->options->subjects.count > 1)
		return fail(question->error, ERROR_USAGE, "--addr - takes no other address");
	if (!session->options->live && !question_has_index(question))
		return false;
	question_begin(&lasting, &session->indexes, &question->options);
	DEFER(question_end, &lasting);

	session_report(session);
	if (!read_load_map(session, &lasting, &load_map))
		return fail(question->error, lasting.error->code, "%s", lasting.error->message);
	return session_answer_lines(session, "-", print_line_address, &load_map);
}

bool command_addr(struct session *session)
{
	struct load_map load_map;

	if (text_is(session->options->subjects.at->text, "-"))
		return print_lines_addresses(session);
	if (!read_load_map(session, &session->question, &load_map))
		return false;
	vec_each (subject, &session->options->subjects)
		if (!print_address(session, &load_map, subject->text))
			return false;
	return true;
}
