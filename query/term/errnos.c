#include "query/term/errnos.h"

#include "query/syntax/name_filter.h"
#include "schema/base/text.h"

static const char *const internal[] = {
	"ERESTARTSYS",
	"ERESTARTNOINTR",
	"ERESTARTNOHAND",
	"ENOIOCTLCMD",
	"ERESTART_RESTARTBLOCK",
	"EPROBE_DEFER",
	"EOPENSTALE",
	"ENOPARAM",
	NULL,
	"EBADHANDLE",
	"ENOTSYNC",
	"EBADCOOKIE",
	"ENOTSUPP",
	"ETOOSMALL",
	"ESERVERFAULT",
	"EBADTYPE",
	"EJUKEBOX",
	"EIOCBQUEUED",
	"ERECALLCONFLICT",
	"ENOGRACE",
};

const char *errno_name(uint64_t number)
{
	if (number - FIRST_INTERNAL_ERRNO < COUNT_OF(internal))
		return internal[number - FIRST_INTERNAL_ERRNO];
	return number && number < FIRST_INTERNAL_ERRNO ? strerrorname_np((int)number) : NULL;
}

uint64_t errno_named(const char *name)
{
	for (uint64_t number = 1; number < FIRST_INTERNAL_ERRNO + COUNT_OF(internal); number++)
		if (errno_name(number) && text_is(errno_name(number), name))
			return number;
	return 0;
}

const char *error_text(int error, struct arena *arena)
{
	const char *name = errno_name((uint64_t)error);

	return name ? arena_join(arena, "-", name) : arena_printf(arena, "-%d", error);
}

bool name_is_of_error(const char *name)
{
	static const char *const names[] = { "*err*",	"*ret", "ret*", "rc",	   "*res",
					     "*result", "rv",	"r",	"*status", "processed" };

	return ANY_GLOB_MATCHES(names, name);
}
