"""The narrow tools that outside agents get, over the Model Context Protocol."""
