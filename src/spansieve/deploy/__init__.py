"""Thin layers that take the one prediction path elsewhere: ONNX, HTTP, spaCy, the Hub and Ray."""
