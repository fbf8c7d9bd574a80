"""The pages of `rowcall report`: a first page for the whole team, and one for each table."""
