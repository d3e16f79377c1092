"""The two pages on which a draft is written and checked."""
