"""Micromechanics of short-fibre composites, and the split Hopkinson bar."""
