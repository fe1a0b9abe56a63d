"""The runs behind `reduce`: which edits of a script leave it failing in the same way."""
