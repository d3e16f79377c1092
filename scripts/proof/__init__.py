"""The evidence for the promises. docs/proof.md has the method."""
