"""Expressions, aggregates, and the planner that turns them into the fewest queries."""
