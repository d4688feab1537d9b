"""Reading users' files and frames: from bytes to a RawTable, and from that to a Dataset."""
