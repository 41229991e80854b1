"""What the systems that fine-tune a pretrained model have in common."""
