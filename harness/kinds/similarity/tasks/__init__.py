"""Tasks. Each owns its splits, tuning and scoring, and shows no system a test label."""
