"""What several features use. Nothing in this folder is a feature itself."""
