"""The analysis file: reading it, writing it, and checking stored results against a new run."""

from rocstrata.options import FUNCTIONS

VERSION = 1
NAME = "analysis.toml"
# The commands that give a report, and their functions.
COMMANDS: dict[str, str] = {
    command: function for command, function in FUNCTIONS.items() if command != "reliability"
}
