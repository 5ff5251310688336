"""The Jittor binding."""
