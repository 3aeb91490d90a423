"""Labelling in a browser, with a model that learns from each answer."""
