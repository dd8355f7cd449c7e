"""mapc: type-check data mappings and compile them for each loader."""
