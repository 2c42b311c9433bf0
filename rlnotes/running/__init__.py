"""What every learner shares: its options, its monitor and its result; and ``repeat``."""
