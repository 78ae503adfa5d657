"""The parts of scripts/interop.py."""
