/* Opening and closing, and what is done around each call. */
#include "query/library/handle.h"

#include "query/discovery/discovery.h"
#include "schema/system.h"

_Static_assert((long)PROBEDEX_NO_MEMORY == ERROR_MEMORY, "the statuses are the errors' codes");
_Static_assert((long)PROBEDEX_MISSING_ERROR == MISSING_ERROR, "and so are the policies");

#define NO_MEMORY "there is not enough memory"

const char *probedex_status_name(enum probedex_status status)
{
	return error_code_name((enum error_code)status);
}

const char *probedex_version(void)
{
	return PROBEDEX_VERSION;
}

const char *probedex_message(const struct probedex *handle)
{
	return handle ? handle->question->error->message : NO_MEMORY;
}

const char *const *probedex_warnings(const struct probedex *handle)
{
	static const char *const none[] = { NULL };

	return handle && handle->warnings ? handle->warnings : none;
}

bool lacks_option(struct error *error)
{
	return fail(error, ERROR_UNSUPPORTED,
		    "libprobedex " PROBEDEX_VERSION
		    " lacks an option or flag that is set; upgrade it");
}

/* The caller's struct starts with its size, and may be shorter or longer than ours. */
static bool copy_options(const void *given, void *own, size_t size, struct error *error)
{
	size_t theirs = given ? *(const size_t *)given : 0;

	if (given && theirs < sizeof(size_t))
		return fail(error, ERROR_USAGE,
			    "set the options' size to the sizeof of their struct");
	for (size_t i = size; i < theirs; i++)
		if (((const char *)given)[i])
			return lacks_option(error);
	if (given)
		memcpy(own, given, theirs < size ? theirs : size);
	return true;
}

static bool take_options(struct call_of_library *call)
{
	struct question *question = call->question;
	const struct probedex_options *options = &call->options;

	if (!copy_options(call->given, &call->options, sizeof(call->options), question->error))
		return false;
	question->options =
		(struct question_options){ .module = options->module,
					   .source_dir = options->source,
					   .no_inlines = options->flags & PROBEDEX_NO_INLINES,
					   .live = call->is_live,
					   .max_probes = options->max_probes ? options->max_probes
									     : DEFAULT_MAX_PROBES,
					   .missing = (enum missing_policy)options->missing };
	if (options->flags & ~(uint64_t)(PROBEDEX_NO_INLINES | PROBEDEX_FORCE))
		return lacks_option(question->error);
	return (unsigned)options->missing <= PROBEDEX_MISSING_ERROR ||
	       fail(question->error, ERROR_USAGE, "the option `missing` has no such value");
}

static const char *copy_of(struct arena *arena, const char *text)
{
	return text ? arena_strdup(arena, text) : NULL;
}

/* The caller's texts may lie in records, which the call may forget. */
static void copy_texts(struct call_of_library *call)
{
	struct question *question = call->question;
	string_vec texts = { 0 };

	question->options.module = copy_of(question->arena, question->options.module);
	question->options.source_dir = copy_of(question->arena, question->options.source_dir);
	call->text = copy_of(question->arena, call->text);
	for (const char *const *text = call->texts; text && *text; text++)
		vec_push(question->arena, &texts, copy_of(question->arena, *text));
	if (call->texts)
		call->texts = list_of(question->arena, &texts);
}

static void run_call(void *context)
{
	struct call_of_library *call = context;
	struct question *question = call->question;
	bool ok = take_options(call);

	if (ok && call->handle->is_open) {
		copy_texts(call);
		indexes_trim(question->indexes);
	}
	ok = ok && call->work(call);

	call->returned = true;

	/* What was found in a damaged index means nothing, its warnings included. */
	if (!question_intact(question))
		return;

	/* The work is done, even if there is then no memory for its warnings. */
	call->ok = ok;
	if (question->diagnostics.warnings.count)
		call->handle->warnings = list_of(question->arena, &question->diagnostics.warnings);
}

enum probedex_status library_call(struct call_of_library *call)
{
	struct probedex *handle = call->handle;

	if (call->place)
		memset(call->place, 0, sizeof(call->result));
	if (!handle)
		return PROBEDEX_USAGE;
	if (handle->is_open) {
		handle->question =
			&handle->questions[handle->question == handle->questions ? 1 : 0];
		question_clear(handle->question);
	}

	struct error *error = handle->question->error;

	call->question = handle->question;
	call->question->indexes = &handle->indexes;
	handle->warnings = NULL;
	if (handle->was_tried && !handle->is_open) {
		error_set(error, ERROR_USAGE, "the handle was not opened; close it");
		return PROBEDEX_USAGE;
	}

	struct error shortage;

	if (!rescue_run(run_call, call, &shortage) && call->ok) {
		static const char *const lost[] = { "there was no memory for the warnings", NULL };

		handle->warnings = lost;
	} else if (!call->returned) {
		vec_each (store, &handle->indexes.stores)
			store_forget(*store);
		*error = shortage;
	}
	if (call->ok) {
		error->code = (enum error_code)PROBEDEX_OK;
		error->message[0] = '\0';
	}
	if (call->ok && call->place)
		memcpy(call->place, (const void *)&call->result, sizeof(call->result));
	return (enum probedex_status)error->code;
}

struct opening {
	struct call_of_library call;
	const struct probedex_open_options *given;
};

static bool open_indexes(struct call_of_library *call)
{
	struct probedex *handle = call->handle;
	struct arena *arena = handle->indexes.arena;
	struct probedex_open_options options = { 0 };
	struct discovery discovery = { .kernel = &handle->kernel };

	indexes_init(&handle->indexes);
	for (size_t i = 0; i < COUNT_OF(handle->questions); i++)
		question_begin(&handle->questions[i], &handle->indexes,
			       &(struct question_options){ 0 });
	handle->kernel.root = arena_strdup(arena, system_root());
	if (!copy_options(((struct opening *)call)->given, &options, sizeof(options),
			  handle->question->error))
		return false;
	for (const char *const *path = options.paths; path && *path; path++)
		vec_push(arena, &discovery.paths, arena_strdup(arena, *path));
	discovery.build_id = options.build_id;
	if (!indexes_discover(&handle->indexes, &discovery, handle->question) ||
	    !question_has_index(handle->question))
		return false;
	vec_each (store, &handle->indexes.stores)
		if (options.cache_bytes)
			store_limit(*store, options.cache_bytes);
	return true;
}

enum probedex_status probedex_open(const struct probedex_open_options *options,
				   struct probedex **handle)
{
	if (!handle)
		return PROBEDEX_USAGE;
	*handle = calloc(1, sizeof(**handle));
	if (!*handle)
		return PROBEDEX_NO_MEMORY;
	(*handle)->question = (*handle)->questions;

	struct opening opening = { { .handle = *handle, .work = open_indexes }, options };
	enum probedex_status status = library_call(&opening.call);

	(*handle)->is_open = status == PROBEDEX_OK;
	(*handle)->was_tried = true;
	return status;
}

static bool describe(struct call_of_library *call)
{
	const struct indexes *indexes = call->question->indexes;
	const struct module *vmlinux = indexes_vmlinux(indexes);
	struct probedex_kernel kernel = {
		store_build(indexes->stores.at[0])->release,
		vmlinux ? bytes_hex(call->question->arena, vmlinux->object.build_id) : "",
		indexes->arch->name, indexes->word, indexes->arch->big_endian
	};

	call->result = arena_copy(call->question->arena, &kernel, sizeof(kernel));
	return true;
}

enum probedex_status probedex_info(struct probedex *handle, const struct probedex_kernel **kernel)
{
	return library_call(
		&(struct call_of_library){ handle, NULL, describe, (void *)kernel, .text = NULL });
}

void probedex_close(struct probedex *handle)
{
	if (!handle)
		return;
	question_end(&handle->lasting);
	for (size_t i = 0; i < COUNT_OF(handle->questions); i++)
		question_end(&handle->questions[i]);
	indexes_free(&handle->indexes);
	free(handle);
}
