#include "indexer/write/labels.h"

void labels_end_page(struct labels *labels, struct stream_writer *writer)
{
	if (labels->written == labels->functions)
		return;
	code_labels(&writer->codec, &labels->page);
	stream_end_record(writer, labels->written + 1);
	labels->written = labels->functions;
	labels->page.count = 0;
}

void labels_add(struct labels *labels, const label_vec *of_function, struct arena *arena,
		struct stream_writer *writer)
{
	labels->functions++;
	vec_each (label, of_function)
		vec_push(arena, &labels->page,
			 (struct source_label){ labels->functions, label->line,
						arena_strdup(arena, label->name) });
	if (labels->functions % LABELLED_PER_PAGE == 0)
		labels_end_page(labels, writer);
}
