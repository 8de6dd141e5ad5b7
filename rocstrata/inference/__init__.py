"""Intervals, tests and resampling for any estimate. Nothing here knows a measure."""
