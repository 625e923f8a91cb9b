"""The release. A study's stored fits are keyed by it, so it changes when results do."""

__version__ = "0.2.3"
