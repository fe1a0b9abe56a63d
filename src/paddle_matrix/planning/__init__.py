"""Turns settings, the catalogue and facts about the machine into environments and cells.

Start at `plan.make_plan`. It takes the combinations from `columns`, has `resolver` make an
environment of each, and pairs those with the scripts in `cells`.
"""
