"""Delimited text and spreadsheet tables."""
