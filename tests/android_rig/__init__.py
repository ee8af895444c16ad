"""A phone for tests: the real adb and adbd, and behind them stand-ins for Android's commands."""
