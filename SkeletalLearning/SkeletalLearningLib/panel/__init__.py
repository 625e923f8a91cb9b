"""The panel: a thin layer of Qt over the logic."""
