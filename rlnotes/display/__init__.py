"""Figures, sliders and listings.

No other layer uses matplotlib, IPython, ipywidgets or PIL, and this one imports them only inside
the functions that need them, so that the package loads quickly and with NumPy alone.
"""
