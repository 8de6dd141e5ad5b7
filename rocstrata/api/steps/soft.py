"""Soft labels."""

from rocstrata.unsplit.analysis.soft import soft_report as report_on_sheets

__all__ = ["report_on_sheets"]
