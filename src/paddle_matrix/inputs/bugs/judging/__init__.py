"""Decides in which environments a reported bug shows.

Start at `reproduction.reproduce` for a pasted report, whose cells `judgement` judges by a claimed
failure or value, or at `scenario_bugs.check_scenario` for a scenario with a header. Both give each
cell a status, and `fold` makes one answer of those.
"""
