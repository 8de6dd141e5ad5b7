"""What a call asks."""

import pytest

from rocstrata.questions import OpenQuestions


def answers_to(function, *arguments, **options):
    """The options of every choice of every question that the call raises."""
    with pytest.raises(OpenQuestions) as raised:
        function(*arguments, **options)
    return [choice.answer for question in raised.value.questions for choice in question.choices]
