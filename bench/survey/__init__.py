"""Times the whole surface on data that nothing was tuned on. Run `python -m bench.survey`."""
