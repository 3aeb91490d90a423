"""Prediction: everything after the network, free of torch."""
