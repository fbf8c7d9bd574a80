"""Real servers, and stand-ins where none can run here, on free loopback ports. `fixtures` offers them to every test."""
