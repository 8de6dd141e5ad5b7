"""The phrases in which the manual quotes a result, with the figures that the program gives today.

test_docs.py looks for each phrase in its page, and prints those that the page lacks.
"""

from rocstrata import load_example, monitor, soft_performance, study


def diagnosis():
    patients = load_example("diagnosis")
    yield f"{len(patients)} simulated patients"
    yield f"The {patients['split'].eq('val').sum()} patients with"


def partially_paired():
    patients = load_example("partial")
    yield f"{len(patients)} simulated patients"
    yield f"{len(patients.dropna())} patients had both"
    yield f"{patients['mri'].isna().sum()} had only ultrasound"
    yield f"{patients['ultrasound'].isna().sum()} had only MRI"


def soft_labels():
    samples = load_example("soft").query("iteration == 1")
    yield f"{len(samples)} simulated tissue samples from {samples['patient'].nunique()} patients"
    reference = samples["ref_low_grade"]
    perfect = soft_performance(reference, reference).sensitivity[0]
    yield f"a perfect prediction would give {perfect:.3f}"


def prognosis():
    yield f"{len(load_example('prognosis'))} simulated patients"


def groups():
    yield f"{len(load_example('sites')):,} simulated patients"


def classes():
    digits = load_example("digits")
    yield f"{len(digits):,} handwritten digits"
    predicted = digits.filter(like="prob_").to_numpy().argmax(axis=1)
    yield f"{(predicted == digits['label']).mean():.1%} of the images"


def reliability_strata():
    features = load_example("features")
    yield f"{len(features)} breast masses"
    shifted = monitor(load_example("monitor")).tables["monitor"]["shifted"].tolist()
    yield "last two months" if shifted == [False] * 6 + [True] * 2 else f"shifts in {shifted}"

    tables = study(features, filter=True).tables
    trend = tables["tests"].query("test == 'trend'").set_index("condition")["pvalue"]
    yield f"p = {trend['grnn']:.3f}; back-propagation network {trend['bpnn']:.2f}"
    yield f"SVM {trend['svm']:.2f}"

    areas = tables["estimates"].groupby("group")["estimate"].agg(["min", "max"])
    alone, overall = (f"{a:.2f} to {b:.2f}" for a, b in areas.loc[["no neighbor", "all"]].values)
    yield f"{alone}, compared with {overall} for all cases"

    top = tables["scheme_estimates"].query("condition == 'grnn' and group == '0.95-1.00'")
    independent, dependent = top.itertuples()
    yield f"grows from {independent.share:.0%} to {dependent.share:.0%} of the cases"
    yield f"falls from {independent.estimate:.2f} to {dependent.estimate:.2f}"

    for radius, group in ((0.4, "no neighbor"), (0.8, "0.95-1.00")):
        strata = study(features, classifier="grnn", radius=radius).tables["estimates"]
        yield f"radius of {radius} leaves {strata.set_index('group')['share'][group]:.0%}"

    kept = tables["filter"].query("condition == 'grnn' and cut == 'r ≥ 0.95'")
    area = kept.set_index("filter")["estimate"]
    yield f"r ≥ 0.95 gives an area of {area['reliability']:.2f}"
    yield f"confident outputs gives an area of {area['confidence']:.2f}"


BY_PAGE = {
    "diagnosis.md": diagnosis,
    "partially-paired.md": partially_paired,
    "soft-labels.md": soft_labels,
    "prognosis.md": prognosis,
    "sites-and-groups.md": groups,
    "selective-prediction.md": classes,
    "reliability-strata.md": reliability_strata,
}
