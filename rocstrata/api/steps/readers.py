"""A reader study."""

from rocstrata.unsplit.analysis.readers import reader_report as report_on_cases

__all__ = ["report_on_cases"]
