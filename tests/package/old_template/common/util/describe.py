#!/usr/bin/env python3
import sys

print(*(word.rpartition("/")[2] for word in sys.argv[1:]))
