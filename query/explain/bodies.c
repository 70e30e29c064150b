#include "query/explain/bodies.h"

struct read_file {
	struct store *store;
	uint32_t number;
	struct scanned_file text; /* without lines if there is no source */
};

bool body_has_site(const struct examined_body *body, const struct site *site)
{
	return site->module == body->module && site->body &&
	       body_entry(site->body).address == body_entry(body->body).address;
}

static void place_calls(struct question *question, struct examined_body *body)
{
	call_vec calls = { 0 };

	if (!calls_of(question, body->module, body_entry(body->body).address, &calls))
		question_warn(question, "what %s calls is not known: %s",
			      body_function(body, 0)->name, question->error->message);
	vec_each (call, &calls) {
		struct site site = site_in_body(body->module, body->body, call->address);

		if (!call->returns)
			vec_push(question->arena, &body->calls,
				 (struct placed_call){ *call, scope_call(body->body, site.scope),
						       site.line });
	}
}

struct examined_body *bodies_examine(struct bodies *bodies, const struct position *position)
{
	struct question *question = bodies->question;

	if (!position->owner)
		return NULL;

	struct site site = site_at_address(question, position->owner, position->address);

	if (!site.body)
		return NULL;
	vec_each (known, &bodies->examined)
		if (body_has_site(*known, &site))
			return *known;

	struct examined_body *body = arena_new(question->arena, struct examined_body);

	*body = (struct examined_body){ .module = site.module, .body = site.body };
	place_calls(question, body);
	vec_push(question->arena, &bodies->examined, body);
	return body;
}

static struct scanned_file text_of_file(struct bodies *bodies, struct store *store, uint32_t number)
{
	struct question *question = bodies->question;
	struct read_file file = { .store = store, .number = number };
	struct source_text source;

	vec_each (known, &bodies->files)
		if (known->store == store && known->number == number)
			return known->text;
	if (source_read(question, store, number, &source))
		file.text = (struct scanned_file){ c_scan(&source.lines, question->arena),
						   source.lines.count };
	else if (source_is_refused(question, &source))
		bodies->refusal = arena_strdup(question->arena, question->error->message);
	vec_push(question->arena, &bodies->files, file);
	return file.text;
}

const struct parsed_function *bodies_parse(struct bodies *bodies, struct examined_body *body,
					   uint32_t scope)
{
	struct arena *arena = bodies->question->arena;
	const struct function *function = body_function(body, scope);
	uint32_t number = body->body->scopes.at[scope].function;
	u64_vec code_lines = { 0 };

	vec_each (known, &body->functions)
		if ((*known)->number == number)
			return *known;

	struct parsed_function *parsed = arena_new(arena, struct parsed_function);

	parsed->number = number;
	vec_push(arena, &body->functions, parsed);
	if (!function->file)
		return parsed;

	struct scanned_file file = text_of_file(bodies, body->module->store, function->file);

	vec_each (row, &body->body->rows)
		if (row->file == function->file)
			vec_push(arena, &code_lines, row->line);
	u64s_sort_unique(&code_lines);
	parsed->has_source = file.count;
	if (!function_text_read(&file, function->line, function->name, &code_lines, arena,
				&parsed->text) ||
	    !statements_parse(parsed->text.body, arena, &parsed->statements))
		parsed->statements.count = 0;
	return parsed;
}

const struct function *body_function(const struct examined_body *body, uint32_t scope)
{
	return site_function(
		&(struct site){ .module = body->module, .body = body->body, .scope = scope });
}

uint32_t body_caller(const struct examined_body *body, uint32_t scope)
{
	return scope_call(body->body, body->body->scopes.at[scope].parent);
}

bool body_inlines(const struct examined_body *body, uint32_t outer, uint32_t scope)
{
	return body->body->scopes.at[scope].kind == SCOPE_INLINE &&
	       body_caller(body, scope) == outer;
}

const struct placed_call *body_call_before(const struct examined_body *body, uint64_t address)
{
	enum { LONGEST_CALL = 8 };
	const struct placed_call *found = NULL;

	vec_each (placed, &body->calls)
		if (address - placed->call.address < LONGEST_CALL)
			found = placed;
	return found;
}

uint32_t body_step_toward(const struct examined_body *body, uint32_t outer,
			  const struct placed_call *placed)
{
	uint32_t scope = placed ? placed->scope : 0;

	while (scope && scope != outer && body_caller(body, scope) != outer)
		scope = body_caller(body, scope);
	return scope || !outer ? scope : NO_SCOPE;
}

bool body_hides_calls(const struct examined_body *body, uint32_t scope)
{
	for (uint32_t inner = 1; inner < body->body->scopes.count; inner++)
		if (body_inlines(body, scope, inner) &&
		    text_is(body_function(body, inner)->name, "bpf_disable_instrumentation"))
			return true;
	return false;
}
