"""What every other package agrees on: tables, steps, settings, months and errors."""
