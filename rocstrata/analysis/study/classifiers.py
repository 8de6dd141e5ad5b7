"""The models that a study trains."""

from typing import Any

from rocstrata.errors import InputError, check_choice


def named_models(given: tuple[Any, ...], built_in: tuple[str, ...]) -> dict[str, Any]:
    """Each model by its name: one of `built_in`, or an estimator."""
    models = {}
    for item in given or built_in:
        name, model = item if isinstance(item, tuple) else (None, item)
        if isinstance(model, str):
            model = model.casefold()
            check_choice("--classifier", model, built_in)
        elif not (hasattr(model, "fit") and hasattr(model, "get_params")):
            raise InputError(f"classifier takes names or scikit-learn estimators, not {model!r}.")
        last = model.steps[-1][1] if hasattr(model, "steps") else model
        name = str(name or (model if isinstance(model, str) else type(last).__name__))
        if name in models:
            raise InputError(
                f"Two classifiers are named '{name}'. Pass each once, or a dict by name."
            )
        models[name] = model
    return models
