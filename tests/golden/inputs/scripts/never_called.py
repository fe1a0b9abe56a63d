def main():
    assert False
