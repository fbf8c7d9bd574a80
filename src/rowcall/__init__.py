"""rowcall tells you whether a table is right before anyone uses it."""
