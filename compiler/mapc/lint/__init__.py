"""`mapc lint`: judges a load-ready file as its loader would take it, by a spec that is made from its header."""
