"""The programs that environments run, and how they get onto this machine."""
