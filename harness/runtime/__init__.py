"""Running ONNX graphs. Nothing here imports torch, nor onnxruntime until it is needed."""
