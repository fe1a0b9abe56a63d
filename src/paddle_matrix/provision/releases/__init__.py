"""Builds of Paddle beyond the catalogue: newer releases, pre-releases, nightlies and wheels.

Start at `supply`. `lists` asks the hosts what they have, and `given_wheels` names a user's wheels.
"""
