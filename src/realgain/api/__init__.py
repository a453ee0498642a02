"""The public calls. Each wires the layers together, and decides nothing itself."""
