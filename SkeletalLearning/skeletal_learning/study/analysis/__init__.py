"""From a finished study to a finding: models, classification and reliability, and their report."""
