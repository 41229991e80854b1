"""Bundles: whole systems as ONNX graphs in a folder. Loading and running one never imports torch."""
