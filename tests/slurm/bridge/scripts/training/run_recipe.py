"""Stands in for Bridge's runner."""

import sys

from sitecustomize import record

record("runner", arguments=sys.argv[1:])
