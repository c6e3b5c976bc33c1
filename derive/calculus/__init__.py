"""The cost and its derivatives, as checked steps."""
