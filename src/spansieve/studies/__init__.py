"""A grid of training runs from one plan, with tables and plots of the results."""
