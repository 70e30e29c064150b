#include "query/oops/dump.h"

#include "schema/base/text.h"

struct kept_frame frame_keep(const struct scanned_frame *frame)
{
	const struct printed_frame *printed = &frame->printed;
	struct kept_frame kept = { .offset = printed->offset,
				   .size = printed->size,
				   .address = frame->address };

	snprintf(kept.symbol, sizeof(kept.symbol), "%s", printed->symbol);
	snprintf(kept.module, sizeof(kept.module), "%s", printed->module ? printed->module : "");
	return kept;
}

struct scanned_frame frame_restore(const struct kept_frame *kept)
{
	return (struct scanned_frame){ .printed = { .symbol = kept->symbol,
						    .module = *kept->module ? kept->module : NULL,
						    .offset = kept->offset,
						    .size = kept->size },
				       .address = kept->address,
				       .role = ROLE_STOPPED };
}

frame_values_vec dump_variables(const struct dump *dump, struct kernels *kernels,
				const struct kernel_name *name, struct question *question)
{
	struct decoded_frame frame = { .scanned = frame_restore(&dump->frame),
				       .sense = SENSE_EXACT };

	if (*dump->frame.symbol || dump->frame.address)
		frame_locate(kernels, name, question, &frame);
	if (!frame.position.owner || frame.unchecked ||
	    !text_is(question->indexes->arch->name, dump->registers.arch))
		return (frame_values_vec){ 0 };
	return variables_of_dump(question, &frame.position, &dump->registers);
}

bool dump_operand(const struct dump *dump, const struct fault *fault,
		  struct memory_operand *operand)
{
	if (!fault->has_address || !dump->code_size ||
	    !operand_at(&dump->registers, (struct bytes){ dump->code, dump->code_size },
			fault->address, operand))
		return false;
	if (fault->access != ACCESS_UNTOLD)
		operand->writes = fault->access == ACCESS_WRITE;
	return true;
}
