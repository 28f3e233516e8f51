"""The drivers, rules and starts. Nothing here knows a model class."""
