#include "schema/tracepoint.h"

void code_tracepoints(struct codec *codec, struct tracepoints *tracepoints)
{
	uint32_t previous = 0;

	code_length(codec, &tracepoints->events);
	vec_each (event, &tracepoints->events) {
		code_text(codec, &event->name);
		code_text(codec, &event->system);
		code_text(codec, &event->class);
		code_length(codec, &event->dynamic);
		vec_each (field, &event->dynamic) {
			/* A reader bounds an array by the numbers that are left. */
			code_u32(codec, &(uint32_t){ 0 });
			code_text(codec, &field->name);
			code_text(codec, &field->element);
		}
	}
	code_length(codec, &tracepoints->system_calls);
	vec_each (call, &tracepoints->system_calls) {
		code_step(codec, &call->number, &previous);
		code_text(codec, &call->name);
	}
}
