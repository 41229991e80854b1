"""The default compressor: a small deletion tagger on an encoder's frozen states."""
