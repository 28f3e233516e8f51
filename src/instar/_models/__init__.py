"""The models: arguments, policy and results."""
