"""Text files: bytes to lines, and lines to numbers. ASC files and tables share this."""
