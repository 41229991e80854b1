"""Key points: which of a few short statements each comment makes.

`commands` reads the `submissions` and the user's `points`; `analysis` cuts each topic's comments into
`passages`, makes their `assignment` to those points, and lets `discovery` word points for the rest; and
`report` counts.
"""
