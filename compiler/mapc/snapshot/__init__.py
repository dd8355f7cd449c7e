"""What the destination looks like: objects and fields, read from saved describes and Socrata views."""
