/* A dump of one CPU's registers, and what it tells. */
#ifndef QUERY_OOPS_DUMP_H
#define QUERY_OOPS_DUMP_H

#include "query/oops/access.h"
#include "query/oops/locate.h"

/* A frame that outlasts its line. There is none if it has neither a symbol nor an address. */
struct kept_frame {
	char symbol[MAX_NAME + 1], module[64];
	uint64_t offset, size, address;
};

struct kept_frame frame_keep(const struct scanned_frame *frame);

/* Gives the frame for the head of a dump, which points into `kept`. */
struct scanned_frame frame_restore(const struct kept_frame *kept);

struct dump {
	struct kept_frame frame;
	struct register_dump registers;
	bool whole;
	uint8_t code[LONGEST_INSTRUCTION], code_size;
};

/* What a report's first lines say of the access that failed. */
struct fault {
	bool has_address;
	uint64_t address;
	enum access_kind access;
};

/* Gives no variables unless the dump's frame is known to be of the index's build. */
frame_values_vec dump_variables(const struct dump *dump, struct kernels *kernels,
				const struct kernel_name *name, struct question *question);

/* False unless the dump's instruction reaches the fault's address. */
bool dump_operand(const struct dump *dump, const struct fault *fault,
		  struct memory_operand *operand);

#endif
