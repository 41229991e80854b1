"""Encoders. Those that run a network export it once, and import torch only to do so."""
