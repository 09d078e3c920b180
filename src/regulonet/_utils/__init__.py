"""Infrastructure without biology or statistics."""
