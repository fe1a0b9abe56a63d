"""`reduce`: a short script that fails in the same way as a long one."""
