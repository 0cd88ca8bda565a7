"""What models and people share: targets, the pictures shown, answer matching and the run format."""
