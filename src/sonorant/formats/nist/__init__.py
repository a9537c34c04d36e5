"""The file formats of NIST's scoring tools."""
