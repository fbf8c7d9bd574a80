"""Finds the simplest condition that sets failing rows apart, or that accounts for a change."""
