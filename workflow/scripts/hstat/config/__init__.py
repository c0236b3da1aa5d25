"""The config: its typed model, its checks, and the runs that it describes."""
