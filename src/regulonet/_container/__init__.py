"""The slots of the MuData: accessors, alignment by name and provenance."""
