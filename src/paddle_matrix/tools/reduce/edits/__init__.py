"""Edits that make a script shorter. Nothing here runs a script: `search` does that.

Start with `drafts`, and then `passes`. The terms are:

- *draft*: one version of the script, as a syntax tree (`drafts`)
- *pass*: a function that proposes edits of a draft (`passes`)
- *tag*: a number that identifies a node of the tree from one draft to the next (`nodes`)
- *marks*: the tags of the nodes that no edit may remove (`drafts`)
- *weight*: a draft's size, which every edit has to lower (`drafts`)
- *probe*: an inserted call that records what runs and which values it has, or where the operands of
  the failing operation came from (`probing`)
"""
