"""Each paper's whole experiment, from features and truths alone."""

from dataclasses import replace

from rocstrata.analysis.crisp.summary import gathered
from rocstrata.analysis.study.crisp import study
from rocstrata.api.steps import read_from, soft
from rocstrata.errors import InputError, listing
from rocstrata.io.formats.files import Source, open_sheet
from rocstrata.io.schema.roles import Roles
from rocstrata.io.schema.truth import find_truth, read_truth
from rocstrata.io.shapes.memberships import soft_reference
from rocstrata.io.shapes.training import load_training_set
from rocstrata.limits import check_limit
from rocstrata.options import Options
from rocstrata.options.applies import Situation
from rocstrata.report.report import Report
from rocstrata.sections.compose import compose


def run(source: Source, options: Options) -> Report:
    sheet = open_sheet(source, options)
    roles = Roles(sheet, replace(options, along=None))  # r is yet to come
    if found := soft_reference(roles):
        return soft.study(roles, *found, options)
    remedy = "Train the model yourself, then run rocstrata reliability."
    check_limit("cases in a study", len(sheet.frame), remedy)
    Situation.CRISP_STUDY.check(options)
    if options.along not in (None, "r"):
        raise InputError("In a study, --along takes r, the reliability.")
    labels = read_truth(sheet, roles.needed("truth", find_truth(roles)), options)
    cases = load_training_set(roles, labels.values[:, None])
    notes = [*cases.notes, f"Positive class: {listing(labels.positive)}."]
    read = read_from([sheet], notes, cases.exclusions)
    return compose("Reliability study", gathered(study(cases, options)), read)
