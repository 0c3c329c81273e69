"""One module for each benchmark, with its `FAMILIES`. docs/families.md says how to write one."""
