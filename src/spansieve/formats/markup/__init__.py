"""Texts whose entities are marked within them."""
