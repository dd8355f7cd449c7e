"""What a reviewer needs: a spec's tests, and what a change means and does to the data."""
