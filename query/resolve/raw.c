#include "query/resolve/raw.h"

#include <ctype.h>

#include "query/resolve/address.h"
#include "query/resolve/suggest.h"
#include "schema/base/text.h"

/* The kernel takes the first symbol of that name that it finds, and checks nothing. */
static bool check_symbol(struct query *query, const char *atom)
{
	const char *name = arena_strndup(query->arena, atom + 1, strcspn(atom + 1, "+-"));
	const struct module *module = NULL;
	uint64_t address = 0;
	unsigned rivals = 0;
	bool data = false;

	vec_each (store, &query->stores) {
		struct name found = store_name(*store, name, query->arena);

		for (enum name_kind kind = NAMED_CODE; kind <= NAMED_DATA; kind++) {
			vec_each (ref, &found.refs[kind]) {
				const struct module *owner = store_module(*store, ref_object(*ref));

				if (module && is_vmlinux(module) == is_vmlinux(owner)) {
					rivals++;
				} else if (!module || is_vmlinux(owner)) {
					module = owner;
					address = ref_number(*ref);
					data = kind == NAMED_DATA;
					rivals = 0;
				}
			}
		}
	}
	if (!module)
		return fail(query->error, ERROR_NOT_FOUND, "no symbol %s in this build%s", name,
			    suggest_name(query, name, 1U << NAMED_DATA | 1U << NAMED_CODE, ""));
	if (rivals)
		return fail(
			query->error, ERROR_AMBIGUOUS,
			"%u symbols are named %s, and the kernel would read any; leave out the @",
			rivals + 1, name);
	if (data && !(query->capabilities & CAN_NAME_DATA))
		return fail(query->error, ERROR_UNAVAILABLE,
			    "this kernel has no names for its data; leave out the @ of @%s", name);

	const char *why = NULL;

	return !data || address_fetch(query, module, address, 0, &why) ||
	       fail(query->error, ERROR_UNAVAILABLE, "@%s %s", name, why);
}

static bool check_argument_number(struct query *query, const struct site *site, const char *atom)
{
	if (!(query->capabilities & CAN_ARG_N))
		return fail(query->error, ERROR_UNAVAILABLE,
			    "this kernel has no %s; name the parameter", atom);
	if (site->on_return && !(query->capabilities & CAN_ARG_N_ON_RETURN))
		return fail(query->error, ERROR_UNAVAILABLE,
			    "this kernel has no %s in a return probe; add a probe on the entry too",
			    atom);
	if (site->module && (!site_is_call_entry(query, site) || (site->body && site->scope != 0)))
		return fail(query->error, ERROR_UNAVAILABLE,
			    "%s exists only at the entry of a function that is not inlined; name "
			    "the parameter",
			    atom);

	const char *symbol =
		site->module ? address_symbol(site->module, site->at.address, site->function).symbol
			     : NULL;

	if (symbol && strchr(symbol, '.') && !strstr(symbol, ".llvm."))
		query_warn(query,
			   "the compiler may have changed the parameters of %s, so %s may not be "
			   "the one you mean; name it",
			   symbol, atom);
	return true;
}

static bool check_variable(struct query *query, const struct site *site, const char *atom)
{
	uint64_t number;

	if (text_is(atom, "$retval"))
		return site->on_return ||
		       fail(query->error, ERROR_UNAVAILABLE,
			    "$retval exists only in a return probe; add %%return to the function");
	if (starts_with(atom, "$arg") && parse_number(atom + strlen("$arg"), 10, &number) &&
	    number && number <= 2048)
		return check_argument_number(query, site, atom);
	if (text_is(atom, "$comm") || text_is(atom, "$COMM") || text_is(atom, "$stack") ||
	    (starts_with(atom, "$stack") && parse_number(atom + strlen("$stack"), 10, &number) &&
	     number <= 2048))
		return true;
	return fail(query->error, ERROR_NOT_FOUND,
		    "%s is unknown; there are $retval, $params, $vars, $argN, $stack, $stackN and "
		    "$comm",
		    atom);
}

bool raw_is_text(const char *fetch)
{
	return starts_with(fetch, "\\\"") || text_is(fetch, "$comm") || text_is(fetch, "$COMM");
}

bool raw_check(struct query *query, const struct site *site, const struct argument *argument)
{
	const char *atom = argument->atom;

	if (raw_is_text(atom) && (!text_is(atom, argument->base) || argument->steps.count))
		return fail(query->error, ERROR_UNAVAILABLE, "%s is text, not an address", atom);
	if (*atom == '$')
		return check_variable(query, site, atom);
	if (*atom == '@' && isdigit((unsigned char)atom[1]))
		query_warn(query,
			   "%s is a fixed address, and KASLR moves the kernel at each boot; name a "
			   "symbol",
			   atom);
	else if (*atom == '@' && site->module)
		return check_symbol(query, atom);
	if (*atom != '%' || !query->arch || arch_has_register(query->arch, atom + 1))
		return true;
	if (atom[1] && arch_has_register(query->arch, atom + 2))
		return fail(query->error, ERROR_NOT_FOUND, "the kernel calls %s %%%s", atom,
			    atom + 2);
	return fail(query->error, ERROR_NOT_FOUND, "%s has no register %s that a probe can read",
		    query->arch->name, atom);
}

bool raw_check_format(struct query *query, const char *fetch, const struct format *format)
{
	const char *name = format->name;
	bool memory = strchr("+-@", *fetch),
	     string = text_is(name, "string") || text_is(name, "ustring");

	if ((text_is(name, "char") && !(query->capabilities & CAN_TYPE_CHAR)) ||
	    (text_is(name, "symstr") && !(query->capabilities & CAN_TYPE_SYMSTR)))
		return fail(query->error, ERROR_UNAVAILABLE, "this kernel has no type %s; use %s",
			    name, *name == 'c' ? "u8" : "symbol");
	if (raw_is_text(fetch))
		return (text_is(name, "string") && !format->count) ||
		       fail(query->error, ERROR_UNAVAILABLE, "%s is text, so its type is string",
			    fetch);
	if ((format->count || (string && *fetch != '\\')) && !memory)
		return fail(query->error, ERROR_UNAVAILABLE,
			    "%s is not in memory, as a string or array must be; if it points "
			    "there, write +0(%s)",
			    fetch, fetch);
	if (text_is(name, "symstr") && (*fetch == '\\' || format->count))
		return fail(query->error, ERROR_UNAVAILABLE,
			    "the kernel takes no symstr on a constant or an array; use symbol");
	return true;
}
