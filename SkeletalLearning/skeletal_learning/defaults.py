"""Defaults that both the API and the command line's help state. This module imports nothing."""

FINETUNE_STEPS = 500
FINETUNE_RATE = 1e-3
RBF_UNITS = 8000
CASE_TIME_LIMIT = 300  # seconds
