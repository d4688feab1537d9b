"""What the commands and the Python API print while jobs run."""
