"""How long a launch will take on a 910B, and why, from the stream that the emulator records."""
