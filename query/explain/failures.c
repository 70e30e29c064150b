#include "query/explain/failures.h"

#include <errno.h>
#include <signal.h>

#include "query/explain/system_calls.h"
#include "query/syntax/name_filter.h"
#include "schema/base/text.h"

enum { MOST_KEPT = 256, MOST_LOGGED = 64, MOST_STORES = 256, MOST_WORDS = 4 };

/* What a system call returns within the kernel if a signal has interrupted it. */
enum { RESTART_IF_ASKED = 512, RESTART_UNLESS_HANDLED = 514, RESTART_BY_BLOCK = 516 };

struct logged_text {
	uint32_t pid;
	uint64_t time;
	char text[];
};

struct kept_store {
	struct stored_error store;
	struct arena arena[1];
};

void failure_free(struct failure *failure)
{
	if (failure)
		arena_free(failure->arena);
	free(failure);
}

static void store_free(struct kept_store *store)
{
	arena_free(store->arena);
	free(store);
}

void failures_free(struct failures *failures)
{
	vec_each (failure, &failures->kept)
		failure_free(*failure);
	vec_each (text, &failures->logged)
		free(*text);
	vec_each (store, &failures->stores)
		store_free(*store);
	failures->kept.count = failures->logged.count = failures->stores.count = 0;
}

/* Gives 0 if the hit has no such value. */
static uint64_t number_of(const struct hit *hit, const char *name)
{
	const struct datum *value = hit_value(hit, name);

	return value && datum_is_known(value) ? value->number : 0;
}

/* Gives NULL if the hit has no such text. */
static const char *text_of(const struct hit *hit, const char *name, struct arena *arena)
{
	const struct datum *value = hit_value(hit, name);

	if (!value || value->kind != DATUM_STRING || !value->text.size)
		return NULL;
	return arena_strndup(arena, (const char *)value->text.at, value->text.size);
}

static bool is_interruption(int error)
{
	return error == RESTART_IF_ASKED || error == RESTART_UNLESS_HANDLED ||
	       error == RESTART_BY_BLOCK;
}

static bool is_about_path(int error)
{
	return error == ENOENT || error == ENOTDIR || error == EACCES || error == ELOOP ||
	       error == EEXIST;
}

static bool is_printable(const char *text)
{
	for (size_t length; text && *text; text += length)
		if (!(length = printable_length((const uint8_t *)text)))
			return false;
	return text;
}

static void describe_system_call(struct failure *failure, const struct hit *hit)
{
	const struct datum *entry = hit_value(hit, "entry");

	failure->number = (int)number_of(hit, "number");
	failure->is_32_bit = number_of(hit, "is_32_bit");
	if (entry && entry->kind == DATUM_WORD && number_of(hit, "has_entry") &&
	    !failure->is_32_bit) {
		const char *symbol = arena_strndup(failure->arena, (const char *)entry->text.at,
						   entry->text.size);

		if (is_of_system_call_macro(symbol) && !ends_with(symbol, "ni_syscall"))
			failure->call = strstr(symbol, "sys_") + strlen("sys_");
		failure->entry = symbol;
	}
	failure->has_filter = number_of(hit, "has_filter");
	if (!is_about_path(failure->error) || failure->is_32_bit)
		return;

	/* A path is the first argument, or it follows a directory's descriptor. */
	const char *first = text_of(hit, "first", failure->arena),
		   *second = text_of(hit, "second", failure->arena);

	if (is_printable(first))
		failure->path = first;
	else if (failure->call && strstr(failure->call, "at") && is_printable(second))
		failure->path = second;
}

static void find_store(const struct failures *failures, struct failure *failure,
		       const struct hit *hit)
{
	vec_each (kept, &failures->stores) {
		const struct stored_error *store = &(*kept)->store;

		if (store->error == failure->error && (store->address == number_of(hit, "socket") ||
						       store->address == number_of(hit, "mapping")))
			failure->store = store;
	}
	if (!failure->store)
		return;

	struct stored_error *copy = arena_copy(failure->arena, failure->store, sizeof(*copy));

	vec_detach(failure->arena, &copy->callers);
	vec_each (caller, &copy->callers)
		*caller = position_kept(failure->arena, *caller);
	failure->store = copy;
}

static void make_room(struct failures *failures)
{
	uint32_t victim = 0;

	if (failures->kept.count < MOST_KEPT)
		return;
	while (victim < MOST_KEPT / 2 && !failure_is_routine(failures->kept.at[victim]))
		victim++;
	if (victim == MOST_KEPT / 2)
		victim = 0;
	failure_free(failures->kept.at[victim]);
	vec_remove(&failures->kept, victim);
}

static struct failure *add_failure(struct failures *failures, enum report_kind kind,
				   const struct hit *hit)
{
	static const char *const calls[] = { [REPORT_NETLINK] = "netlink",
					     [REPORT_COMPLETION] = "io_uring",
					     [REPORT_SOCKET_ERROR] = "getsockopt" };
	int error = -(int)number_of(hit, "result");

	if (kind == REPORT_FUNCTION)
		error = error_in_result(failures->question, hit->position,
					number_of(hit, "result"));

	/* A return from a signal handler takes the number -1, and gives the result of an earlier
	 * call. */
	if (error <= 0 || error > MAX_ERRNO || (int)number_of(hit, "number") == -1)
		return NULL;
	make_room(failures);
	vec_push(failures->question->arena, &failures->kept, NULL);

	struct failure *failure = *vec_last(&failures->kept) =
		allocated(calloc(1, sizeof(*failure)));

	*failure = (struct failure){
		.kind = kind,
		.time = hit->time,
		.pid = hit->pid,
		.thread = hit_value(hit, "thread") ? (uint32_t)number_of(hit, "thread") : hit->pid,
		.error = error,
		.call = kind == REPORT_FUNCTION ? hit->position->symbol : calls[kind],
		.said_before = failures->said_dropped + failures->said_size
	};
	arena_init(failure->arena);
	failure->task = (struct bytes){ arena_copy(failure->arena, hit->task.at, hit->task.size),
					hit->task.size };
	if (kind == REPORT_SYSTEM_CALL)
		describe_system_call(failure, hit);

	const char *words = text_of(hit, "text", failure->arena);

	if (words)
		vec_push(failure->arena, &failure->words, words);
	find_store(failures, failure, hit);
	return failure;
}

static void count_failure(struct failures *failures, const struct failure *failure)
{
	struct arena *arena = failures->question->arena;
	void *mark = arena_mark(arena);
	struct failure_count own = { failure_call_name(failure, arena), NULL, failure->error, 1 };

	if (failure->returns)
		own.origin = failed_call_innermost(failure->returns)->function.symbol;
	vec_each (known, &failures->counts) {
		if (known->error == own.error && text_is(known->call, own.call) &&
		    text_is(known->origin ? known->origin : "", own.origin ? own.origin : "")) {
			known->count++;
			arena_rewind(arena, mark);
			return;
		}
	}
	own.call = arena_strdup(arena, own.call);
	own.origin = own.origin ? arena_strdup(arena, own.origin) : NULL;
	vec_push(arena, &failures->counts, own);
}

/* The kernel turns a request to restart into EINTR only as it sets up a handler. */
static void take_signal(struct failures *failures, const struct hit *hit)
{
	enum { SOON_NANOSECONDS = 1000000000 };
	struct failure *last = NULL;

	vec_each (failure, &failures->kept)
		if ((*failure)->pid == hit->pid && (*failure)->kind == REPORT_SYSTEM_CALL)
			last = *failure;
	if (!last || last->cause != CAUSE_RETURNED || hit->time - last->time > SOON_NANOSECONDS ||
	    (last->error != EINTR && !is_interruption(last->error)) ||
	    (last->error == RESTART_IF_ASKED && number_of(hit, "flags") & SA_RESTART))
		return;
	last->cause = CAUSE_SIGNAL;
	last->interruption =
		(struct interruption){ .signal = (int)number_of(hit, "signal"),
				       .restartable = last->error == RESTART_IF_ASKED };
	if ((int)number_of(hit, "code") == SI_USER || (int)number_of(hit, "code") == SI_TKILL)
		last->interruption.sender = (uint32_t)number_of(hit, "sender");
	if (last->error == EINTR)
		return;
	last->error = EINTR;
	last->returns = NULL;
	count_failure(failures, last);
}

static void take_logged(struct failures *failures, enum report_kind kind, const struct hit *hit)
{
	struct bytes text = hit->values.items.at->text;

	/* A mount's message starts with a letter for its level. */
	size_t skipped = kind == REPORT_MOUNT_MESSAGE ? 2 : 0;

	if (hit->values.items.at->kind != DATUM_STRING || text.size <= skipped)
		return;
	if (failures->logged.count == MOST_LOGGED) {
		free(*failures->logged.at);
		vec_remove(&failures->logged, 0);
	}
	vec_push(failures->question->arena, &failures->logged, NULL);

	struct logged_text *logged = *vec_last(&failures->logged) =
		allocated(calloc(1, sizeof(*logged) + text.size + 1));

	logged->pid = hit->pid;
	logged->time = hit->time;
	memcpy(logged->text, text.at + skipped, text.size - skipped);
}

static void take_store(struct failures *failures, enum report_kind kind, const struct hit *hit)
{
	if (!number_of(hit, "object"))
		return;
	if (failures->stores.count == MOST_STORES) {
		store_free(*failures->stores.at);
		vec_remove(&failures->stores, 0);
	}
	vec_push(failures->question->arena, &failures->stores, NULL);

	struct kept_store *kept = *vec_last(&failures->stores) =
		allocated(calloc(1, sizeof(*kept)));

	arena_init(kept->arena);
	kept->store =
		(struct stored_error){ .object = kind == REPORT_SOCKET_STORE ? "socket" : "file",
				       .address = number_of(hit, "object"),
				       .error = -(int)number_of(hit, "result") };
	vec_each (caller, &hit->callers)
		if (caller->position.symbol)
			vec_push(kept->arena, &kept->store.callers,
				 position_kept(kept->arena, caller->position));
}

static void take_said(struct failures *failures, struct bytes text)
{
	enum { HALF = sizeof(failures->said) / 2 };

	if (!text.size || text.size > HALF)
		return;
	if (failures->said_size + text.size > sizeof(failures->said)) {
		memmove(failures->said, failures->said + HALF, failures->said_size - HALF);
		failures->said_size -= HALF;
		failures->said_dropped += HALF;
	}
	memcpy(failures->said + failures->said_size, text.at, text.size);
	failures->said_size += text.size;
}

struct failure *failures_take(struct failures *failures, enum report_kind kind,
			      const struct hit *hit)
{
	switch (kind) {
	case REPORT_SYSTEM_CALL:
	case REPORT_FUNCTION:
	case REPORT_NETLINK:
	case REPORT_COMPLETION:
	case REPORT_SOCKET_ERROR:
		return add_failure(failures, kind, hit);
	case REPORT_SIGNAL:
		take_signal(failures, hit);
		break;
	case REPORT_LOGGED:
	case REPORT_MOUNT_MESSAGE:
		take_logged(failures, kind, hit);
		break;
	case REPORT_WORKER:
		failures->has_workers = true;
		break;
	case REPORT_SOCKET_STORE:
	case REPORT_WRITE_BACK:
		take_store(failures, kind, hit);
		break;
	case REPORT_STANDARD_ERROR:
		take_said(failures, hit->values.items.at->text);
		break;
	case REPORT_NONE:
		break;
	}
	return NULL;
}

/* The kernel may log one line in several pieces, and those that lead on mostly end with a blank. */
static void add_words(const struct failures *failures, struct failure *failure, uint64_t began)
{
	const char *line = "";

	vec_each (logged, &failures->logged) {
		if ((*logged)->pid != failure->pid || (*logged)->time < began)
			continue;
		line = arena_join(failure->arena, line, (*logged)->text);
		if (ends_with(line, " ") && logged != vec_last(&failures->logged))
			continue;
		line = text_trimmed(failure->arena, line);
		if (*line && failure->words.count < MOST_WORDS)
			vec_push(failure->arena, &failure->words, line);
		line = "";
	}
}

void failures_complete(struct failures *failures, struct failure *failure, uint64_t began)
{
	if (failure->cause == CAUSE_RETURNED)
		add_words(failures, failure, began);
	if (failure->error < FIRST_INTERNAL_ERRNO || failure->kind != REPORT_SYSTEM_CALL)
		count_failure(failures, failure);
}

void failures_release(struct failures *failures, const struct failure *failure)
{
	for (uint32_t i = 0; i < failures->kept.count; i++)
		if (failures->kept.at[i] == failure)
			vec_remove(&failures->kept, i);
}

const char *failure_call_name(const struct failure *failure, struct arena *arena)
{
	return failure->call ? failure->call : arena_printf(arena, "%d", failure->number);
}

/* The C library looks for its own files in many places. */
static bool is_library_path(const char *path)
{
	static const char *const patterns[] = { "*/locale/*", "*/locale-*",	"*/gconv/*",
						"*.so",	      "*.so.*",		"*/glibc-hwcaps*",
						"*/nscd/*",   "/etc/selinux/*", "*/selinux" };

	return path && ANY_GLOB_MATCHES(patterns, path);
}

bool failure_is_routine(const struct failure *failure)
{
	static const struct {
		const char *call; /* a glob */
		int error;
	} routine[] = {
		{ "*", EAGAIN },
		{ "*", ECHILD },
		{ "*", ETIME },
		{ "*", ECANCELED },
		{ "*stat*", ENOENT },
		{ "*access*", ENOENT },
		{ "readlink*", ENOENT },
		{ "readlink*", EINVAL },
		{ "*getxattr", ENODATA },
		{ "ioctl", ENOTTY },
		{ "lseek", ESPIPE },
		{ "*prctl", EINVAL },
		{ "connect", EINPROGRESS },
		{ "futex", ETIMEDOUT },
		{ "clone3", ENOSYS },
		{ "rseq", ENOSYS },
	};

	for (size_t i = 0; i < COUNT_OF(routine); i++)
		if (routine[i].error == failure->error &&
		    any_glob_matches(&routine[i].call, 1, failure->call ? failure->call : ""))
			return true;
	return failure->error >= FIRST_INTERNAL_ERRNO || is_library_path(failure->path);
}
