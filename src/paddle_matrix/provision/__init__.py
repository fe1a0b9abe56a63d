"""From locks to environments that can run: downloads, layers, images and local prefixes."""
