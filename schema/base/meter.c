#include "schema/base/meter.h"

#include <stdarg.h>
#include <unistd.h>

#include "schema/base/text.h"

struct meter meter_begin(bool is_wanted)
{
	return (struct meter){ .is_on = is_wanted && isatty(STDERR_FILENO) };
}

static void draw(const struct meter *meter)
{
	fprintf(stderr, "\r%s\033[K", meter->shown);
	fflush(stderr);
}

void meter_show(struct meter *meter, const char *format, ...)
{
	char line[sizeof(meter->shown)];
	va_list arguments;

	if (!meter->is_on)
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	if (text_is(line, meter->shown))
		return;
	memcpy(meter->shown, line, sizeof(line));
	draw(meter);
}

void meter_clear(struct meter *meter)
{
	if (!*meter->shown)
		return;
	*meter->shown = '\0';
	draw(meter);
}
