"""`streetdesk demo`: a fictional council on the local stack. No other command loads it."""
