"""The algorithms of `spansieve.structures` as differentiable functions and torch modules."""
