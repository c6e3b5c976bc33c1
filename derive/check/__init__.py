"""Symbolic against numeric, and a user's gradient against the derived one."""
