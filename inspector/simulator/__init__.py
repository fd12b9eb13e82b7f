"""Simulated cards, defects and a PLC, for the demo, tests and benchmarks."""
