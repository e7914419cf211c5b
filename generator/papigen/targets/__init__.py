"""The interface as each language names, types and escapes it."""
