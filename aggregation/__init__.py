"""Noisy crowd answers in, consensus labels and worker quality out."""
