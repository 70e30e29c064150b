# The planner and decoder of a trace, with tests/values/emulate.py for a kernel.

$(BUILD)/tests/values/tracer: %: %.o $(BUILD)/tests/unit/plan.o $(SIMULATED) $(QUERY) $(SCHEMA)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SIMULATED_LIBS)
