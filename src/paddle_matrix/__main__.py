from paddle_matrix.cli.main import main

main()
