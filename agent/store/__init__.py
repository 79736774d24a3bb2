"""Redis: one Lua script per state change, each behind one typed method."""
