"""The planted answers to the six questions, and their look-alikes: one module for each question."""
