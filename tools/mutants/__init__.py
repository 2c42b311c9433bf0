"""Plant small slips in the algorithms, to see whether the tests notice: ``make mutants``."""
