"""The command line."""

import sys

# The wheel keeps its copy of banditd_client in bundled/, so that it shares no file with the
# client's own distribution. bundled.pth offers it to applications, behind any client that they
# have installed. The commands need the version that they were written for, so here it goes first.
sys.path.insert(0, f"{__path__[0]}/bundled")
