"""The functions that rules call: read files, call the library, write files."""
