"""Outside task suites, one adapter each."""
