"""banditd, a baseline and a ceiling under the same load. docs/performance.md has the method."""
