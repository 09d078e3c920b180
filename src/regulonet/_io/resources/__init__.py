"""Public priors and gene tables, which are downloaded on first use."""
