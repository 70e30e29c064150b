#include "schema/base/stream.h"

void memory_stream_open(struct memory_stream *stream)
{
	*stream = (struct memory_stream){ 0 };
	stream->out = allocated(open_memstream(&stream->text, &stream->size));
}

void memory_stream_close(struct memory_stream *stream)
{
	if (stream->out)
		fclose(stream->out);
	free(stream->text);
}

struct bytes memory_stream_take(struct memory_stream *stream)
{
	if (fflush(stream->out) != 0)
		out_of_memory();

	struct bytes held = { (const uint8_t *)stream->text, stream->size };

	fseek(stream->out, 0, SEEK_SET);
	return held;
}
