"""When a sweep and a worker were last seen working. Recovery never reads this; people and monitors do."""
