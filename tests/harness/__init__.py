"""Starts and loads real Tonle processes on loopback, for the tests and the benchmarks."""
