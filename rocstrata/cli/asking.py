"""At a terminal, put the open questions to the user, and go on with the answers."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from rocstrata.options import DECLARED
from rocstrata.phrases import shell_word
from rocstrata.questions import Answer, OpenQuestions, Question, arguments_of, as_flags, combined


def run_asking(command: Callable[..., None], given: dict[str, Any], *, no_input: bool) -> None:
    """Each answer may settle or change the later questions, so the files are read again."""
    arguments = sys.argv[1:]
    try:
        while True:
            try:
                command(**given)
                return
            except OpenQuestions as error:
                if no_input or not _can_ask(arguments):
                    raise
                question = error.questions[0]
            answer = _ask(question)
            given = _with_answer(given, question, answer)
            if "files" in answer:
                arguments = _without(arguments, question.paths)
            arguments += arguments_of(answer)
    finally:
        if arguments != sys.argv[1:]:
            print(f"\nNext time, run: {command_line(arguments)}", file=sys.stderr)


def command_line(arguments: Iterable[str]) -> str:
    return " ".join(["rocstrata", *map(shell_word, arguments)])


def _can_ask(arguments: list[str]) -> bool:
    """A table that came through a pipe cannot be read again."""
    if "-" in arguments or any(map(_is_pipe, arguments)):
        return False
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))


def _is_pipe(argument: str) -> bool:
    try:
        return Path(argument).is_fifo()
    except OSError:  # too long for a path
        return False


def _ask(question: Question) -> Answer:
    from rich.console import Console
    from rich.prompt import Prompt

    from rocstrata.report.markup import printable

    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    choices = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    console.print(printable(question.text), style="bold")
    for number, choice in choices.items():
        console.print(printable(f"{number:>3}. {choice.meaning}  [{as_flags(choice.answer)}]"))
    if question.otherwise:
        console.print(printable(question.otherwise))
    wanted = "one or more numbers" if question.takes_several else "a number"
    while True:
        try:
            typed = Prompt.ask(f"Type {wanted}, or q to stop", console=console)
        except EOFError:
            typed = "q"
        if typed.casefold() == "q":
            raise SystemExit(2)
        picked = typed.replace(",", " ").split()
        if not picked and len(choices) == 1 and not question.otherwise:
            picked = list(choices)
        is_right_count = len(picked) == 1 or (picked and question.takes_several)
        if is_right_count and set(picked) <= choices.keys():
            console.print()
            return combined(choices[number].answer for number in picked)
        console.print(f"That is not {wanted} from 1 to {len(choices)}.")


def _with_answer(given: dict[str, Any], question: Question, answer: Answer) -> dict[str, Any]:
    keywords = dict(given)
    for name, value in answer.items():
        if name == "files" and name in given:
            keywords[name] = [*_without(given[name], question.paths), value]
        elif name == "files":  # of a command that takes one table
            keywords["file" if "file" in given else "pilot"] = value
        elif DECLARED[name].is_repeatable:
            added = value if isinstance(value, list) else [value]
            keywords[name] = [*(given[name] or ()), *added]
        else:
            keywords[name] = value
    return keywords


def _without(arguments: list[str], paths: Iterable[str]) -> list[str]:
    replaced = set(map(Path, paths))
    return [argument for argument in arguments if Path(argument) not in replaced]
