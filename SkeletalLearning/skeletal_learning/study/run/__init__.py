"""One run of a study: what it keeps, what it fits, and what it writes."""
