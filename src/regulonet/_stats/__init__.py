"""General mathematics on arrays."""
