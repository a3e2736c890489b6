"""From files as users save them to tables of clean values."""
