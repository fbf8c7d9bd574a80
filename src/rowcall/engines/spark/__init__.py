"""The engine for clusters."""
