"""Cross-encoders that read a text with a claim. The stance and key point systems are made of them."""
