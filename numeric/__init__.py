"""Arrays, solvers, tables and figures. Nothing here knows about symbols."""
