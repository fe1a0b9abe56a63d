import random

assert random.random() < 0.5
