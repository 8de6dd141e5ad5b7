"""The words for a measure's result. Every design's rows are printed from here."""

from rocstrata.results.estimates import MeasureResult
from rocstrata.sections import readers, sites, soft
from rocstrata.sections.comparisons import add_comparisons
from rocstrata.sections.draft import Draft, section
from rocstrata.sections.estimates import add_estimates
from rocstrata.sections.findings import state_results
from rocstrata.sections.overall import add_overall_tests, show_anova_tests


@section.register
def _measure_result(result: MeasureResult, draft: Draft) -> None:
    """Three designs have tables that their fields expect. Any other is printed as cases are."""
    layout = result.layout
    if layout.design == "sites":
        sites.add_random_effects(result, draft)
    elif layout.design == "soft":
        soft.add_estimates(result, draft)
        soft.add_comparisons(result, draft)
    elif layout.design == "readers":
        state_results(result, draft)
        readers.add_means(result, draft)
        if layout.reports_overall:
            show_anova_tests(result, draft)
        add_comparisons(result, draft)
    else:
        state_results(result, draft)
        add_estimates(result, draft)
        add_comparisons(result, draft)
        if result.tests:
            add_overall_tests(result, draft)
