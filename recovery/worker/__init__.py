"""A worker's loop, and the heartbeats that show it running."""
