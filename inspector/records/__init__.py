"""What is kept on disk: images, model files, the journal and recordings."""
