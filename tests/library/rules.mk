# Programs that use the library through its header alone.

ASKING := $(BUILD)/tests/library/asking.o

$(BUILD)/tests/library/contract.o: PACKAGE_FLAGS = -Iquery/library
$(addprefix $(BUILD)/tests/library/,ask contract threads): %: %.o $(ASKING) $(BUILD)/libprobedex.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(call libraries,$(LIBRARY_PACKAGES))

# For a guest.
$(BUILD)/static/ask: $(BUILD)/tests/library/ask.o $(ASKING) $(BUILD)/libprobedex.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(call libraries,$(LIBRARY_PACKAGES),1)

# An arena seldom calls malloc(), so its own functions are made to fail too. The sanitizers need a
# shared C library, whose own allocations then cannot fail.
FAILING = malloc calloc realloc arena_alloc arena_zalloc arena_copy arena_strdup arena_strndup arena_join vec_grow
FAILING_LIBS = $(if $(findstring -fsanitize,$(CFLAGS)),-l:libsqlite3.a -l:libzstd.a -lm,$(call libraries,$(LIBRARY_PACKAGES),1))
$(BUILD)/tests/library/exhaust: %: %.o $(ASKING) $(LIBRARY_OBJECTS)
	$(link) $(FAILING:%=-Wl,--wrap=%) $(FAILING_LIBS)

# probedex itself, with an allocation that fails.
$(BUILD)/tests/library/starve: %: %.o $(QUERY_PROGRAM)
	$(link) -Wl,--wrap=arena_strdup,--wrap=arena_join,--wrap=vec_grow $(call libraries,$(QUERY_PACKAGES))
