"""`python -m gazed` is the `gazed` command."""

from gazed.cli.main import main

if __name__ == "__main__":
    main()
