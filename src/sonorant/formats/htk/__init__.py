"""The file formats of HTK."""
