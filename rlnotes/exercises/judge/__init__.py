"""Judge a whole algorithm: record what it saw and did, and replay that, rightly and wrongly."""
