"""What is kept from run to run: results, states, and the ways to judge a value by its past."""
