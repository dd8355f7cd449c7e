"""The steps of a migration that involve an org: taking its snapshot, reading a load's results, verifying the load."""
