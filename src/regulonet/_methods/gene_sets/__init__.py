"""Gene sets, gene queries and their enrichment tests."""
