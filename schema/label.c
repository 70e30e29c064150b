#include "schema/label.h"

void code_labels(struct codec *codec, label_vec *page)
{
	struct source_label previous = { 0 };

	code_length(codec, page);
	vec_each (label, page) {
		code_ref(codec, &label->function, &previous.function);
		code_step(codec, &label->line, &previous.line);
		code_text(codec, &label->name);
	}
}
