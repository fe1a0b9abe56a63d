"""The runs behind `reduce`: which edits of a script leave it failing in the same way.

`baseline` runs the `original` script to learn what to look for. `shortest` then tries the changes
that `edits` proposes. The terms are:

- *symptom*: what a shorter script has to keep showing, such as an error or a hang (`symptoms`)
- *subject*: the environment in which the symptom shows
- *control*: an environment in which it must not show, if there is one (`baseline`)
- *check*: an `assert` or a `raise` of the script's own, if that is how it fails (`marking`)
- *cause*: a call that gave an operand the shape or the dtype that an error is about (`marking`)
- *judge*: all the conditions that a shorter script has to meet (`judge`)
- *trial*: one run of one version of the script (`trials`)
"""
