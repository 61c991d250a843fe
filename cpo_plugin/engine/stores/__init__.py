"""What outlasts a call: the session's state and the audit log."""
