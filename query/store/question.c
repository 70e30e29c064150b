#include "query/store/question.h"

#include "schema/base/text.h"

void question_begin(struct question *question, const struct indexes *indexes,
		    const struct question_options *options)
{
	*question = (struct question){ .indexes = indexes, .options = *options };
	arena_init_large(question->arena);
	question->start = arena_mark(question->arena);
}

void question_end(struct question *question)
{
	arena_free(question->arena);
}

void question_clear(struct question *question)
{
	arena_rewind(question->arena, question->start);
	question->start = arena_mark(question->arena);
	question->diagnostics = (struct diagnostics){ 0 };
}

void question_say(struct question *question, string_vec *messages, const char *message)
{
	/* Repeats come close together, and a glob may bring thousands of messages. */
	for (uint32_t i = messages->count; i && messages->count - i < 64; i--)
		if (text_is(messages->at[i - 1], message))
			return;
	vec_push(question->arena, messages, message);
}

void question_involve(struct question *question, const struct module *module)
{
	vec_each (known, &question->diagnostics.modules)
		if (*known == module)
			return;
	vec_push(question->arena, &question->diagnostics.modules, module);
}

bool question_intact(struct question *question)
{
	vec_each (store, &question->indexes->stores)
		if (!store_ok(*store, question->error))
			return false;
	return true;
}

struct trial trial_begin(struct question *question)
{
	struct trial trial = { question, question->options, question->diagnostics };

	question->diagnostics = (struct diagnostics){ 0 };
	return trial;
}

struct diagnostics trial_undo(const struct trial *trial)
{
	struct diagnostics own = trial->question->diagnostics;

	trial->question->diagnostics = trial->earlier;
	trial->question->options = trial->options;
	return own;
}

void trial_keep(const struct trial *trial)
{
	struct diagnostics own = trial_undo(trial);

	question_adopt(trial->question, &own);
}

void trial_keep_quietly(const struct trial *trial)
{
	question_adopt(trial->question,
		       &(struct diagnostics){ .modules = trial_undo(trial).modules });
}

void question_adopt(struct question *question, const struct diagnostics *diagnostics)
{
	vec_each (warning, &diagnostics->warnings)
		question_say(question, &question->diagnostics.warnings, *warning);
	vec_each (note, &diagnostics->notes)
		question_say(question, &question->diagnostics.notes, *note);
	vec_each (module, &diagnostics->modules)
		question_involve(question, *module);
}

bool question_has_index(struct question *question)
{
	return question->indexes->stores.count ||
	       fail(question->error, ERROR_NO_INDEX, "%s", question->indexes->why_none);
}
