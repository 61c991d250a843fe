"""PowerShell, on the tree-sitter grammar. Imported only for that dialect."""
