"""From a study and a question to results: models, classification and reliability."""
