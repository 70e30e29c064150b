# The planner and decoder of a trace, with tests/values/emulate.py for a kernel.

$(BUILD)/tests/values/tracer: %: %.o $(PLANNING) $(QUERY) $(SCHEMA)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(QUERY_LIBS)
