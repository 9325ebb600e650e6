"""Programs that another translator made: emulators' IR text, and SPIR-V."""
