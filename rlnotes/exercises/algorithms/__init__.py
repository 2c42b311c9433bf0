"""What the judges know of each algorithm: how it goes, and each way in which it goes wrong."""
