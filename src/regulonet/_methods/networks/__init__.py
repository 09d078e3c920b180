"""Operations on inferred networks."""
