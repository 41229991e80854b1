"""The fine-tuned cross-encoder of Reimers et al. 2019, which reads both arguments at once."""
