"""The jobs around a model. Each that predicts is a function of `Pipeline.run`."""
