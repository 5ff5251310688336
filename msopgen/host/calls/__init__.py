"""A call as every back end gets it: one request, and one wire format."""
