"""What a run leaves behind: predictions, the leaderboard and its table."""
