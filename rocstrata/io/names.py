"""The column names and labels that are understood without an option.

Names are compared without case, spaces or punctuation, so `Patient ID` is `patient_id`.
"""

import re
from collections.abc import Collection
from functools import lru_cache

from rocstrata.categories import TRUTH_LABELS


@lru_cache(maxsize=20_000)
def key(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


def words(name: str) -> list[str]:
    """Split `mlp_probability`, `ProbMalignant` or `p1` into its words."""
    return list(_words(name))


def as_spelled(name: str, column: str) -> str:
    """Words joined by underscores, as a column spells them: `resnet50`, not `resnet_50`."""
    typed = re.search(r"[\W_]*".join(map(re.escape, name.split("_"))), column, re.IGNORECASE)
    return typed[0] if typed else name


@lru_cache(maxsize=20_000)
def _words(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[^\W\d_])(?=\d)", " ", name)
    return tuple(word.casefold() for word in re.split(r"[\W_]+", spaced) if word)


def _names(text: str, endings: str = "") -> frozenset[str]:
    return frozenset(key(name + end) for name in text.split() for end in ["", *endings.split()])


_ID = "id ids no nr num number name uid code"

ROLES = {
    "truth": _names(
        """truth y_true true true_label true_class ground_truth gt gt_label label labels actual
        actual_class actual_label target gold gold_standard y y_test t class outcome diagnosis
        status disease reference ref observed obs pathology malignant is_malignant is_positive"""
    ),
    "score": _names(
        """o score scores y_score y_scores prob probs proba probability probabilities y_prob y_probs
        y_proba y_pred_prob y_pred_proba pred_prob pred_proba pred_score predicted_prob
        predicted_probability prediction_score p rating output logit logits risk risk_score"""
    ),
    # A score where its values are graded, and a hard prediction where they are not.
    "prediction": _names(
        """prediction predictions pred preds predicted y_pred y_hat y_predicted pred_label
        predicted_label pred_class predicted_class decision"""
    ),
    "reliability": _names("r reliability rel"),
    "origin of r": _names("r_from reliability_from"),
    "case": _names(
        "case sample image img slide lesion exam study scan record roi nodule specimen spectrum "
        "accession file",
        _ID,
    )
    | _names("id uid path file_path image_path"),
    "row number": _names("index idx row row_index row_id row_number row_names unnamed_0 level_0"),
    "cluster": _names("patient subject participant cluster", _ID) | _names("pid mrn"),
    "condition": _names("condition modality model treatment method classifier algorithm", _ID),
    "reader": _names("reader rater observer radiologist", _ID),
    "iteration": _names("iteration iter repeat repetition rep", _ID),
    "imputation": _names("imp imputation mi_m imp_num", _ID),
    "fold": _names("fold cv_fold kfold test_fold split", _ID),
    "period": _names("period batch date time timestamp day week month quarter year", _ID),
    "bookkeeping": _names("n_neighbors group site center seed epoch run weight threshold", _ID),
}

# Words that mark a score, or its reliability, inside a longer name such as `o_svm`.
SCORE_WORDS = _names(
    "o p score scores prob probs proba probability logit rating pred output"
) | _names("logits probabilities")
# Those of them that only a model's output has.
OUTPUT_WORDS = _names("o prob probs proba probability probabilities logit logits pred output model")
RANK_WORDS = _names("rank ranks ranking")
RELIABILITY_WORDS = ROLES["reliability"]
# A constant with one of these in its name is a rival model, and with one of those a setting.
BASELINE_WORDS = _names("baseline dummy chance null constant naive majority prior model")
SETTING_WORDS = _names("threshold thresh cutoff cut version")
TRUTH_WORDS = _names("truth label diagnosis outcome predicted prediction")

# Names of the columns under whose values the same cases come again.
REPEATS = {
    "imputation": ROLES["imputation"] | _names("mi imputed_dataset"),
    "iteration": ROLES["iteration"]
    | _names("seed run trial replicate random_seed random_state train_seed", _ID),
    "task": _names(
        "task finding pathology abnormality disease endpoint class_name label_name target_name", _ID
    ),
}
ALSO_ORDINARY = _names("run trial finding pathology abnormality disease mi", _ID)
# Words that tell what a column is, once it is known that the cases come again under it.
SLOT_WORDS = {
    "iteration": _names("seed run repeat repetition rep replicate iteration trial init"),
    "reader": _names("reader rater observer radiologist pathologist annotator grader rad rdr r"),
    "condition": _names(
        """condition modality model method classifier algorithm algo arch architecture backbone
        network net system approach variant version experiment config pipeline estimator learner
        technique detector predictor software tool"""
    ),
    "task": _names("task finding pathology abnormality disease endpoint"),
}
FALLBACK_TRUTHS = _names("event death died dead cancer diseased response is_case")
COUNTS = _names(
    "count counts freq frequency frequencies n cases n_cases num_cases n_obs n_rows count_star"
)
# Words that say what a column holds, wherever they stand in its name.
LOGIT_WORDS = _names("logit logits output outputs out logprob z raw")
CONFIDENCE_WORDS = _names("confidence conf certainty softmax")
CALL_WORDS = _names("pred preds predicted prediction hat decision call argmax")
TEST_WORDS = _names("test assay result reader rater model predicted prediction")
SPREAD_WORDS = _names(
    "std sd stdev stddev var variance entropy uncertainty unc sem stderr sigma iqr"
)
COVARIATE_WORDS = _names("age sex gender male female bmi height smoker smoking")
_PLACES = _names("hospital centre institution clinic scanner vendor device race ethnicity")
_UNITS = _names("y yr yrs years months cm m kg code at diagnosis baseline group")
_COUNTERS = _names("number num no nr idx index year month day date seq order")
_PROPERTIES = _names("quality motion blur snr artifact artefact sharpness purity confidence")
REFERENCE_WORDS = _names("truth label gold gt reference consensus outcome biopsy adjudicated")
EPOCH_WORDS = _names("epoch step checkpoint ckpt")
VIEW_WORDS = _names("view side eye laterality frame slice lesion tile patch")
OCCASION_WORDS = _names("visit session timepoint pre post")
VIEWS = _names("l r left right od os cc mlo lcc rcc lmlo rmlo ap pa frontal lateral")
PATIENT_WORDS = _names("patient subject participant person animal mouse donor video clip volunteer")
TIME_WORDS = _names("time days months years weeks duration")
EVENT_WORDS = _names("event status death dead died censored relapse recurrence progression")
_NO_EVENT = _names(
    "alive is_alive still_alive survived survivor no_event event_free disease_free relapse_free"
)
# The time at which follow-up starts: words for it, words that may stand beside them, whole names.
ENTRY_WORDS = _names(
    "entry enter entered start begin enrol enroll enrolment enrollment recruitment trunc truncation"
)
BESIDE_ENTRY = TIME_WORDS | _names(
    "t at of to day week month year yr yrs study left delayed late fu follow up followup interval"
)
ENTRY_NAMES = _names(
    "t0 time0 tstart start_time entry_time tentry time_in t_in ltrunc left time_from from"
)
WEIGHT_WORDS = _names("ipw iptw pweight pweights wgt wtmec")
SAMPLING_WORDS = _names("sample sampling survey case design inverse")
TRAINING = _names("train training trn derivation")
HELD_OUT = _names("test testing val valid validation dev holdout heldout eval")

# Labels that no other column than a truth has.
DIAGNOSES = _names("malignant abnormal diseased case")
FLAG_WORDS = _names("correct error wrong flag flagged excluded included valid train test holdout")

MISSING = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-", "–", "—"])
_ANSWERS = (
    *(("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y")),
    *(("negative", "positive"), ("neg", "pos"), ("-", "+"), ("alive", "dead")),
)
NO_NEIGHBOR = frozenset(["nn"])

_KNOWN = frozenset().union(*ROLES.values())
_MEMBERSHIP = re.compile(r"(ref|pred)[\W_]+(.+)", re.IGNORECASE)


def missing_among(labels: Collection[str]) -> frozenset[str]:
    """The spellings of a blank in a column with these labels. `none` and `-` may be classes."""
    folded = {label.casefold() for label in labels}
    missing = MISSING - {"-"} if "+" in folded else MISSING
    others = folded - missing
    if "none" not in folded or len(others) < 2:
        return missing - {"none"}
    # Beside numbers or a yes and a no, it is how Python writes a blank. So is None, with its
    # capital, beside a pair in lower case such as benign and malignant.
    are_numbers = all(re.match(r"[-+−]?[.,]?\d", label) for label in others)
    is_answer = any(others >= set(pair) for pair in _ANSWERS)
    is_pythons = "None" in labels and any(set(labels) >= set(pair) for pair in TRUTH_LABELS)
    return missing if are_numbers or is_answer or is_pythons else missing - {"none"}


def has_role(name: str, *roles: str) -> bool:
    return any(key(name) in ROLES[role] for role in roles)


def is_known(name: str) -> bool:
    return key(name) in _KNOWN or membership(name) is not None


def is_unnamed(name: str) -> bool:
    return name.startswith("Unnamed: ")


def is_id(name: str) -> bool:
    ids = has_role(name, "case", "cluster", "row number")
    return ids or is_unnamed(name) or words(name)[-1:] == ["id"]


def is_label(name: str) -> bool:
    """Whether the column names things, and so is neither a score nor a feature."""
    roles = (
        "condition",
        "reader",
        "iteration",
        "imputation",
        "fold",
        "period",
        "bookkeeping",
        "origin of r",
    )
    return is_id(name) or has_role(name, *roles) or words(name)[-1:] == ["version"]


def may_be_measured(name: str) -> bool:
    """Whether a label's name, such as `lesion` or `model`, may be a finding's or a score's."""
    return is_id(name) or has_role(name, "condition", "reader")


def is_bare(name: str) -> bool:
    return len(words(name)) == 1 and not key(name).endswith(tuple(_ID.split()))


def is_reliability(column: str) -> bool:
    return is_marked(column, RELIABILITY_WORDS)


def is_counter(column: str) -> bool:
    """`slice_number` or `survey_year`, which are no scores if their cells are whole numbers."""
    return len(words(column)) > 1 and words(column)[-1] in _COUNTERS


def describes(column: str) -> bool:
    """Whether the name is that of a property of the case, such as `quality_score`."""
    return is_marked(column, _PROPERTIES) and not is_marked(column, OUTPUT_WORDS)


def is_marked(column: str, marks: frozenset[str]) -> bool:
    """Whether the name has such a word; a single letter counts only at either end."""
    if has_role(column, "origin of r"):
        return False
    parts = words(column)
    ends = parts[:1] + parts[-1:]
    if parts and parts[-1] in ("0", "1"):
        ends += parts[-2:-1]
    if len(parts) == 2 and len(parts[0]) == 1 and parts[1].isdigit() and int(parts[1]) > 2:
        return False  # p53 is a marker, not a probability
    return any(word in marks and (len(word) > 1 or word in ends) for word in parts)


def is_count(column: str) -> bool:
    return key(column) in COUNTS


def is_covariate(column: str) -> bool:
    """`age_years` or `hospital`, but not `model_with_age` or `scanner_b`."""
    first, *rest = words(column) or [""]
    return first in COVARIATE_WORDS | _PLACES and set(rest) <= _UNITS


def is_follow_up(column: str) -> bool:
    return bool(
        re.search(
            r"follow.?up|surv(?!e)|time.?to|(^|_)(fu|futime|tte|os|pfs|dfs)(_|$)",
            column,
            re.IGNORECASE,
        )
    )


def may_mark_no_event(column: str) -> bool:
    """Whether a status of this name may well be 1 where there was no event."""
    is_censoring = "censor" in key(column) or bool({"cens", "cnsr"} & set(words(column)))
    return is_censoring or key(column) in _NO_EVENT


def is_cdisc_censoring(column: str) -> bool:
    return "cnsr" in words(column)


def is_split(labels: list[str]) -> bool:
    return any(set(words(label)) & (TRAINING | HELD_OUT) for label in labels)


def membership(name: str) -> tuple[str, str] | None:
    """The side (ref or pred) and the class of a name such as `ref_fat`."""
    match = _MEMBERSHIP.fullmatch(name)
    return (match[1].casefold(), match[2]) if match else None
