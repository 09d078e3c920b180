"""Motif scoring, scanning and storage."""
