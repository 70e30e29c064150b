# The programs that tests/bench/run measures with.

$(BUILD)/tests/bench/floor: $(BUILD)/tests/bench/floor.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(QUERY_LIBS)

$(BUILD)/static/floor: $(BUILD)/tests/bench/floor.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libraries,$(QUERY_PACKAGES),1)

$(BUILD)/tests/bench/share: $(BUILD)/tests/bench/share.o $(QUERY) $(SCHEMA)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(QUERY_LIBS)

$(BUILD)/tests/bench/repeat: $(BUILD)/tests/bench/repeat.o $(BUILD)/libprobedex.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libraries,$(LIBRARY_PACKAGES))
