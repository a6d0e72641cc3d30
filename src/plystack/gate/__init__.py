"""Whether a version deserves to be the champion, and whether the champion still holds. No files and no store."""
