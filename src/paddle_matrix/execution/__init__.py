"""Getting planned cells run: on which runtime and card, in what order, and what to reuse."""
