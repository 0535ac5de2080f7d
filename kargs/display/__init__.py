"""What people and CI are shown: tables, and findings in their formats."""
