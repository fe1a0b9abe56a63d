"""One module for each output format. Each turns an `Overview` into text."""
