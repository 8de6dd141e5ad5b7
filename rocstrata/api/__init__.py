"""Each command's function: its keywords and its docstring. Light, so that --help is quick."""
