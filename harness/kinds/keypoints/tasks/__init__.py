"""Tasks on key points: ranking the experts' points, finding them, and counting given points in comments."""
