"""What each provider promises, how it is doing, and its switches."""
