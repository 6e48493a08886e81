"""When does extrapolation help? A tuned XVM against a tuned SVC and kernel ridge regression."""
