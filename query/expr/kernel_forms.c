#include "query/expr/kernel_forms.h"

#include "query/scope/tracepoints.h"
#include "query/sites/symbols.h"
#include "query/store/suggest.h"
#include "schema/base/text.h"

/* The kernel's limit on N in $argN and $stackN. */
enum { MAX_STACK_WORD = 2048 };

/* The kernel takes the first symbol of that name that it finds, and checks nothing. */
static bool find_symbol(struct question *question, bool in_per_cpu, struct term *symbol)
{
	const char *name = symbol->name;
	unsigned rivals = 0;
	bool data = false;

	vec_each (store, &question->indexes->stores) {
		struct name found = store_name(*store, name, question->arena);

		for (enum name_kind kind = NAMED_CODE; kind <= NAMED_DATA; kind++) {
			vec_each (ref, &found.refs[kind]) {
				const struct module *owner = store_module(*store, ref_object(*ref));

				if (symbol->module &&
				    is_vmlinux(symbol->module) == is_vmlinux(owner)) {
					rivals++;
				} else if (!symbol->module || is_vmlinux(owner)) {
					symbol->module = owner;
					symbol->number = ref_number(*ref);
					data = kind == NAMED_DATA;
					rivals = 0;
				}
			}
		}
	}
	if (!symbol->module)
		return fail(question->error, ERROR_NOT_FOUND, "no symbol %s in this build%s", name,
			    suggest_name(question, name, 1U << NAMED_DATA | 1U << NAMED_CODE, ""));
	if (rivals)
		return fail(
			question->error, ERROR_AMBIGUOUS,
			"%u symbols are named %s, and the kernel would read any; leave out the @",
			rivals + 1, name);
	if (!data)
		return true;
	if (!(question->indexes->capabilities & CAN_NAME_DATA))
		return fail(question->error, ERROR_UNAVAILABLE,
			    "this kernel has no names for its data; leave out the @ of @%s", name);

	const char *why = address_why_unreadable(symbol->module, symbol->number);
	const struct section *section = object_section(&symbol->module->object, symbol->number);

	question_involve(question, symbol->module);
	if (in_per_cpu)
		return (section && section->flags & SECTION_PER_CPU) ||
		       fail(question->error, ERROR_NOT_FOUND, "@%s is no per-CPU variable", name);
	return !why || fail(question->error, ERROR_UNAVAILABLE, "@%s %s", name, why);
}

static bool read_at(struct question *question, const struct site *site,
		    const struct expression *form, bool in_per_cpu, struct term *load)
{
	struct term address = { .kind = form->name ? TERM_SYMBOL : TERM_CONSTANT,
				.name = form->name,
				.offset = form->number };

	if (!form->name)
		question_warn(
			question,
			"%s is a fixed address, and KASLR moves the kernel at each boot; name a symbol",
			form->spelling);
	else if (site->module && !find_symbol(question, in_per_cpu, &address))
		return false;
	load->left = term_new(question->arena, address);
	return true;
}

static bool check_argument(struct question *question, const struct site *site, const char *spelling)
{
	if (!site->module)
		return true;
	if (!site_is_call_entry(question, site) || (site->body && site->scope != 0))
		return fail(
			question->error, ERROR_UNAVAILABLE,
			"%s exists only at the entry of a function that is not inlined; name the parameter",
			spelling);

	const char *symbol = address_symbol(site->module, site->at.address, site->function).symbol;

	if (!strstr(symbol, ".isra") && !strstr(symbol, ".constprop") && !strstr(symbol, ".part") &&
	    !site_has_own_convention(site))
		return true;
	return fail(
		question->error, ERROR_UNAVAILABLE,
		"the compiler may have changed the parameters of %s, so %s may be another; name the parameter, or a register",
		symbol, spelling);
}

static bool is_numbered(const char *name, const char *stem, uint64_t *number)
{
	return starts_with(name, stem) && parse_number(name + strlen(stem), 10, number) &&
	       *number <= MAX_STACK_WORD;
}

static bool read_tracepoint_argument(struct question *question, const struct site *site,
				     const char *spelling, struct term *term)
{
	term_vec of_call =
		site->system_call ? system_call_arguments(question, site) : (term_vec){ 0 };
	uint32_t count =
		site->system_call ? of_call.count : tracepoint_parameters(question, site).count;

	if (term->number > count)
		return fail(question->error, ERROR_UNAVAILABLE, "there is no %s, as %s has %u",
			    spelling, site->tracepoint, count);
	if (!site->system_call)
		return true;
	*term = *of_call.at[term->number - 1];
	term->spelling = spelling;
	return system_call_keeps_arguments(site->system_call) ||
	       fail(question->error, ERROR_UNAVAILABLE, "%s is gone when this call returns",
		    spelling);
}

static bool read_special(struct question *question, const struct site *site,
			 const struct expression *form, struct term *term)
{
	const char *name = form->name;

	if (text_is(name, "retval")) {
		term->kind = TERM_RESULT;
		return site->on_return || site_is_after_call(site) ||
		       fail(question->error, ERROR_UNAVAILABLE, NO_RESULT_HERE);
	}
	if (is_numbered(name, "arg", &term->number) && term->number) {
		term->kind = TERM_ARGUMENT;
		return site->tracepoint
			       ? read_tracepoint_argument(question, site, form->spelling, term)
			       : check_argument(question, site, form->spelling);
	}
	if (text_is(name, "comm") || text_is(name, "COMM"))
		term->kind = TERM_COMM;
	else if (text_is(name, "stack"))
		term->kind = TERM_STACK;
	else if (is_numbered(name, "stack", &term->number))
		term->kind = TERM_STACK_WORD;
	else
		return fail(
			question->error, ERROR_NOT_FOUND,
			"%s is unknown; there are $retval, $params, $vars, $argN, $stack, $stackN, $comm, $pid, $tgid, $uid, $cgroup, $cpu, $call.NAME, $first() and $duration",
			form->spelling);
	return true;
}

static bool read_register(struct question *question, const char *name, struct term *term)
{
	const struct arch *arch = question->indexes->arch;

	term->kind = TERM_REGISTER;
	term->number = NO_REGISTER;
	for (size_t i = 0; arch && i < COUNT_OF(arch->registers); i++)
		if (arch->registers[i] && text_is(arch->registers[i], name))
			term->number = i;
	if (!arch || arch_has_register(arch, name))
		return true;
	if (arch_has_register(arch, name + 1))
		return fail(question->error, ERROR_NOT_FOUND, "the kernel calls %%%s %%%s", name,
			    name + 1);
	return fail(question->error, ERROR_NOT_FOUND,
		    "%s has no register %%%s that a probe can read", arch->name, name);
}

static bool read_through(struct question *question, const struct site *site,
			 const struct expression *form, struct term *load)
{
	const struct term *pointer = kernel_form_term(question, site, form->left, false);

	if (!pointer)
		return false;
	if (term_is_text(pointer))
		return fail(question->error, ERROR_UNAVAILABLE, TEXT_IS_NO_ADDRESS,
			    pointer->spelling);
	load->left = term_plus(question->arena, pointer, form->number);
	return true;
}

const struct term *kernel_form_term(struct question *question, const struct site *site,
				    const struct expression *form, bool in_per_cpu)
{
	struct term term = { .kind = TERM_LOAD,
			     .size = question->indexes->word,
			     .user = form->user,
			     .name = form->name,
			     .spelling = form->spelling };
	bool ok = true;

	switch (form->kind) {
	case EXPRESSION_REGISTER:
		ok = read_register(question, form->name, &term);
		break;
	case EXPRESSION_SPECIAL:
		ok = read_special(question, site, form, &term);
		break;
	case EXPRESSION_IMMEDIATE:
		term.kind = TERM_IMMEDIATE;
		term.number = (uint64_t)form->number;
		break;
	case EXPRESSION_IMMEDIATE_TEXT:
		term.kind = TERM_TEXT;
		break;
	case EXPRESSION_AT:
		ok = read_at(question, site, form, in_per_cpu, &term);
		break;
	default:
		ok = read_through(question, site, form, &term);
	}
	return ok ? term_new(question->arena, term) : NULL;
}
