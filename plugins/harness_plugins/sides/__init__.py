"""The systems that tell for from against: stance, the same point, and key point matching."""
