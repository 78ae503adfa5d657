"""The parts of scripts/commands.py."""
