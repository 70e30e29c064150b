# probedex on the simulated kernel, and the program that makes its recordings.

$(BUILD)/tests/replay/probedex: $(QUERY_PROGRAM) $(SIMULATED)
	@mkdir -p $(@D)
	$(link) $(SIMULATED_LIBS)

$(BUILD)/tests/replay/record: %: %.o
	$(link)
