"""Run a reader's code for the published page, where Python lives in a Web Worker.

The worker calls :func:`rlnotes.browser.runs.answer`. All that goes back is JSON, and never HTML.
"""
