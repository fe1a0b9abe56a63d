import paddle

IS_NEW = not paddle.__version__.startswith("1.6")


def main():
    print("1.2")
