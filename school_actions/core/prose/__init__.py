"""What people and students read. All outside text passes through `core.text` on its way in."""
