"""The protocols on ArgKP: matching to the experts' key points, and finding them."""
