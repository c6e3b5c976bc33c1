"""Expressions to array code: hoist sums, make stable, share subexpressions, lambdify."""
