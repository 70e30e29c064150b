# The programs that tests/bench/run measures with.

$(BUILD)/tests/bench/floor: $(BUILD)/tests/bench/floor.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(QUERY_LIBS)

$(BUILD)/tests/bench/share: $(BUILD)/tests/bench/share.o $(QUERY) $(SCHEMA)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(QUERY_LIBS)
