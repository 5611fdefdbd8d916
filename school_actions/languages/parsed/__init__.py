"""What the gate does alike for every language that it reads with tree-sitter."""
