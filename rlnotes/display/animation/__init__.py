"""The parts of :func:`watch`.

An episode becomes a scene of simple shapes. These are written as SVG for the page, with NumPy
alone, and drawn by matplotlib for print.
"""
