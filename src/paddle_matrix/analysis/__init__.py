"""Conclusions from text and results: failures, outcomes, verdicts and bisection."""
