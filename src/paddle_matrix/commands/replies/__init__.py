"""The replies in an output folder: replies/NAME.md for each report, and reply.md for the latest.

The folder's manifest notes the `Addressee` of each file, so that no edit can change it.
`writing` keeps the files up to date, and `choice` finds the one that `post` may send.
"""
