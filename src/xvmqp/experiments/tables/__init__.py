"""The paper's tables and side claims: what to run, running it, and the report."""
