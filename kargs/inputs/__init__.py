"""What is to be read, and how it is built: files, options, settings and devices."""
