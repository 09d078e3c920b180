"""One package for each method, over the domains that several methods share."""
