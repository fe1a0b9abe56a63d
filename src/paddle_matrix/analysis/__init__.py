"""Conclusions from text and results: failures, outcomes, verdicts, bisection. No input or output."""
