"""The event model, and the action events derived from a tool call."""
