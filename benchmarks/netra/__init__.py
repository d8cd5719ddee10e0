"""Tonle beside every other way to run Netra, on the same weights and in the same run.

It uses the real Netra if that can be downloaded, and otherwise the full-shape stand-in. Contenders take turns in short
rounds, so that a busy machine slows them all alike.
"""
