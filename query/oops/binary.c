#include "query/oops/binary.h"

#include "schema/base/text.h"
#include "schema/system.h"

#define MAGIC(bytes) bytes, sizeof(bytes) - 1
#define COMPRESSED(format, program) \
	"is compressed with " format "; pipe it through " program " into probedex --decode"

static const char dump_advice[] =
	"is a dump of memory, not a log; get its log with vmcore-dmesg or makedumpfile --dump-dmesg, or its stacks with crash's bt, and decode that";

static const char *advice_for(struct bytes file)
{
	static const struct {
		size_t offset;
		const char *magic;
		size_t size;
		const char *advice;
	} formats[] = {
		{ 0, MAGIC("\x1f\x8b\x08"), COMPRESSED("gzip", "zcat") },
		{ 0, MAGIC("\3757zXZ\0"), COMPRESSED("xz", "xzcat") },
		{ 0, MAGIC("\x28\xb5\x2f\xfd"), COMPRESSED("zstd", "zstdcat") },
		{ 0, MAGIC("\x04\x22\x4d\x18"), COMPRESSED("lz4", "lz4cat") },
		{ 4, MAGIC("1AY&SY"), COMPRESSED("bzip2", "bzcat") },
		{ 0, MAGIC("PK\3\4"), "is a zip archive; extract the log, and decode that" },
		{ 0, MAGIC("KDUMP   "), dump_advice },
		{ 0, MAGIC("makedumpfile\0"), dump_advice },
		{ 0, MAGIC("\177ELF"),
		  "is an ELF file, not a log; give a kernel with -k, and the log after --decode" },
		{ 0, MAGIC("SQLite format 3\0"),
		  "is an index, not a log; give it with -i, and the log after --decode" },
		{ 0, MAGIC("LPKSHHRH"),
		  "is a journal's own file; pipe journalctl --file FILE into probedex --decode" },
		{ 0, MAGIC("PERFILE2"),
		  "is a recording of perf's; pipe perf script into probedex --decode" },
	};

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		if (file.size < formats[i].offset + formats[i].size ||
		    memcmp(file.at + formats[i].offset, formats[i].magic, formats[i].size) != 0)
			continue;
		return *file.at == '\177' && is_memory_dump(file) ? dump_advice : formats[i].advice;
	}
	return NULL;
}

size_t binary_find(struct bytes input, bool starts_line, const char **advice)
{
	*advice = NULL;
	for (size_t at = 0; at < input.size; at++) {
		if (starts_line)
			*advice = advice_for((struct bytes){ input.at + at, input.size - at });
		if (*advice)
			return at;
		starts_line = input.at[at] == '\n';
	}
	return input.size;
}

/*
 * A tenth of the bytes of compressed data are control characters. A serial console's log has a few,
 * and may have any number of NULs, as has UTF-16.
 */
const char *binary_advice_for_start(struct bytes start)
{
	enum { SAMPLE = 4096, FEWEST_ODD = 16, TAR_MAGIC_OFFSET = 257 };
	size_t size = start.size < SAMPLE ? start.size : SAMPLE, odd = 0;

	if (size > TAR_MAGIC_OFFSET + 5 && start.at[TAR_MAGIC_OFFSET - 1] == '\0' &&
	    memcmp(start.at + TAR_MAGIC_OFFSET, "ustar", 5) == 0)
		return "is a tar archive; extract the log, and decode that";
	for (size_t i = 0; i < size; i++)
		if (start.at[i] && start.at[i] < ' ' && !strchr(BLANKS "\a\b\033", start.at[i]))
			odd++;
	if (odd < FEWEST_ODD || odd < size / 20)
		return NULL;
	return "is not text; if it holds a log, pipe it through strings into probedex --decode";
}
