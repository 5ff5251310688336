"""Prototypes, built on the stand-ins for CANN's graph headers and run as its graph engine runs them."""
