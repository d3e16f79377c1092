"""A fake provider with its own store and scripted faults. It shares no code with the product."""
