"""What is asked where a table can be read in several ways. Each answer is a set of options."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rocstrata.errors import InputError
from rocstrata.notes import ColumnRole
from rocstrata.options.values import flag
from rocstrata.phrases import counted, shell_word

Answer = Mapping[str, str | list[str] | bool]  # by keyword; a repeatable option has a list
_WIDEST_ALIGNED = 56  # characters of an answer


class Choice(NamedTuple):
    meaning: str
    answer: Answer


@dataclass(frozen=True)
class Question:
    text: str
    choices: Sequence[Choice]
    otherwise: str = ""  # what to do if no choice is right
    takes_several: bool = False
    paths: Sequence[str] = ()  # those that an answer's "files" replaces


def combined(answers: Iterable[Answer]) -> Answer:
    """One answer that holds the options of all."""
    options: dict[str, str | list[str] | bool] = {}
    for answer in answers:
        for name, value in answer.items():
            earlier = options.get(name)
            if isinstance(value, list) and isinstance(earlier, list):
                value = list(dict.fromkeys([*earlier, *value]))
            options[name] = value
    return options


def arguments_of(answer: Answer) -> list[str]:
    """The words of a command line."""
    arguments = []
    for name, value in answer.items():
        if isinstance(value, bool):
            arguments.append(flag(name))
            continue
        for item in value if isinstance(value, list) else [value]:
            arguments += [item] if name == "files" else [flag(name), item]
    return arguments


def as_flags(answer: Answer) -> str:
    return " ".join(map(shell_word, arguments_of(answer)))


def as_keywords(answer: Answer) -> str:
    keywords = []
    for name, value in answer.items():
        literal = "True" if value is True else _literal(value)
        keywords.append(literal if name == "files" else f"{name}={literal}")
    return ", ".join(keywords)


def as_keys(answer: Answer) -> str:
    """As an analysis file has them."""
    return "\n".join(f"{name} = {_literal(value)}" for name, value in answer.items())


def _literal(value: str | list[str] | bool) -> str:
    is_single = isinstance(value, list) and len(value) == 1
    return json.dumps(value[0] if is_single else value, ensure_ascii=False)  # type: ignore[index]


class OpenQuestions(InputError):
    """The analysis waits for answers. `columns` has the roles that are known so far."""

    def __init__(self, questions: Sequence[Question], columns: Sequence[ColumnRole] = ()) -> None:
        super().__init__(questions, columns)
        self.questions, self.columns = questions, columns

    def __str__(self) -> str:
        return "\n".join(self.lines(as_keywords))

    def lines(self, spell: Callable[[Answer], str]) -> list[str]:
        """The message, with each answer as `spell` writes it."""
        answers = counted(len(self.questions), "answer")
        lines = [f"The analysis needs {answers} first. Add the options of the right choice."]
        for question in self.questions:
            lines += ["", *lines_of(question, spell)]
        return lines


def lines_of(question: Question, spell: Callable[[Answer], str]) -> list[str]:
    # An analysis file needs a line for each key.
    answers = [spell(choice.answer).split("\n") for choice in question.choices]
    width = min(max(len(first) for first, *_ in answers), _WIDEST_ALIGNED)
    lines = [question.text]
    for (first, *rest), choice in zip(answers, question.choices, strict=True):
        lines.append(f"  {first:<{width}}   {choice.meaning}")
        lines += [f"    {line}" for line in rest]
    if question.takes_several:
        lines.append("  If several are right, give each.")
    if question.otherwise:
        lines.append(f"  {question.otherwise}")
    return lines


class OpenKeys(InputError):
    """The open questions of an analysis file. They are never asked: its keys must answer them."""

    def __init__(self, questions: Sequence[Question], place: str) -> None:
        super().__init__(questions, place)
        first, *rest = OpenQuestions(questions).lines(as_keys)
        self.lines = [f"In {place}: {first}", *rest]

    def __str__(self) -> str:
        return "\n".join(self.lines)
