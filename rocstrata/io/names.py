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
        predicted_label pred_class predicted_class decision predict"""
    ),
    "reliability": _names("r reliability rel"),
    "origin of r": _names("r_from reliability_from"),
    "case": _names(
        "case sample image img slide lesion exam study scan record roi nodule specimen spectrum "
        "accession file",
        _ID,
    )
    | _names("id uid path file_path image_path image_index series_uid series_instance_uid"),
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
    "reader": _names(
        """reader rater observer radiologist pathologist annotator grader resident attending rad
        rdr r"""
    ),
    "condition": _names(
        """condition modality model method classifier algorithm algo arch architecture backbone
        network net system approach variant version experiment config pipeline estimator learner
        technique detector predictor software tool biomarker marker"""
    ),
    "task": _names("task finding pathology abnormality disease endpoint"),
}
# A column with one of these names is the truth, however the scores go with it.
SURE_TRUTHS = _names(
    """truth y_true true true_label true_class ground_truth gt gt_label actual actual_class
    actual_label gold gold_standard y_test"""
)
# These are as often something else, such as a patient's vital status.
VAGUE_TRUTHS = _names("status t ref reference obs")
SUMMARY_WORDS = _names("mean average avg median std sd stdev se total overall rank ranks wins best")
_BESIDE_A_SUMMARY = _names(
    "of over all macro data sets datasets tasks value score acc accuracy auc auroc error f dice"
)
OF_TRUTHS = _names("truth true label gt gold outcome target")
# Words for a reference standard or an endpoint, which mark a truth among several columns.
OF_OUTCOMES = OF_TRUTHS | _names(
    """reference annotation adjudicated confirmed consensus final diagnosis dx histology histo
    histopathology pathology path biopsy culture endpoint event mortality death died deceased vital
    mace diagnose diagnostico diagnóstico diagnosi histologie esito décès óbito
    病理结果 病理 诊断"""
)
# What is mostly recorded beside a truth. It is the truth only where nothing else can be.
HISTORY_WORDS = _names(
    """prior previous prev history hx comorb comorbidity family on diabetes diabetic dm iddm htn
    hypertension copd asthma ckd af afib cirrhosis hiv obese obesity alcohol dialysis statin
    steroids anticoagulant aspirin pregnant menopause postmenopausal nulliparous married urban
    rural insured contrast portable implant dilated complete diabete roker raucher fumador"""
)
FALLBACK_TRUTHS = _names("event death died dead cancer diseased response is_case")
COUNTS = _names(
    "count counts freq frequency frequencies n cases n_cases num_cases n_obs n_rows count_star"
)
# Words that say what a column holds, wherever they stand in its name.
LOGIT_WORDS = _names("logit logits output outputs out logprob z raw")
CONFIDENCE_WORDS = _names("confidence conf certainty softmax")
CONFIDENCE_OR_SCORE = CONFIDENCE_WORDS | SCORE_WORDS
PREDICTED_WORDS = _names("pred preds predict predicted prediction hat decision call argmax")
TEST_WORDS = _names("test assay result reader rater model predicted prediction")
SPREAD_WORDS = _names(
    "std sd stdev stddev var variance entropy uncertainty unc sem stderr sigma iqr"
)
COVARIATE_WORDS = _names(
    """age sex gender male female bmi height smoker smoking alter geschlecht edad sexo âge sexe età
    sesso idade leeftijd geslacht 年龄 性别"""
)
# Numbers that describe the patient or the stay. They are scores only if there is no other.
_BACKGROUND = _names(
    """educ education marital parity income ward triage sbp dbp pulse temp temperature weight
    birthwt gest gestational fio peep los stay ms sec seconds minutes hours days weeks wk years
    yrs duration días"""
)
_PLACES = _names("hospital centre institution clinic scanner vendor device race ethnicity")
SITE_WORDS = _names("site center centre hospital institution clinic")
PLACE_WORDS = _PLACES | SITE_WORDS | _names("ward unit batch code icd zip version")
_UNITS = _names("y yr yrs years months cm m kg code at diagnosis baseline group")
_COUNTERS = _names("number num no nr idx index year month day date seq order")
# What describes an image, a run or a model's errors is no score, unless it is all that there is.
_PROPERTIES = _names(
    """quality motion blur snr artifact artefact sharpness purity confidence spacing thickness
    resolution kvp dose exposure latency runtime elapsed accuracy acc dice iou rouge rougel bleu
    propensity"""
)
# These may be markers, but beside a model's output they describe the case.
MEASUREMENT_WORDS = _names(
    """size volume diameter area length width mm cm ml kg count n num rate fraction frac ratio share
    proportion coverage density intensity brightness contrast freq frequency loss error"""
)
_LIMITS = _names("lower upper lcl ucl ci")  # of a prediction's interval
_KNOWN_MODELS = _names(
    """resnet densenet efficientnet effnet vgg inception xception mobilenet convnext swin vit unet
    bert roberta gpt llama lstm gru transformer xgb xgboost lgb lgbm lightgbm catboost gbm boosting
    rf forest svm svc knn mlp logreg logistic lr lasso cox nomogram ensemble ours proposed"""
)
MODEL_WORDS = _names("ai cnn dl net model algorithm classifier")
REFERENCE_WORDS = _names("truth label gold gt reference consensus outcome biopsy adjudicated")
REFERENCE_FILES = OF_TRUTHS | _names("groundtruth labels truths reference consensus solution")
EPOCH_WORDS = _names("epoch step checkpoint ckpt")
VIEW_WORDS = _names("view side eye laterality frame slice lesion tile patch")
OCCASION_WORDS = _names("visit session timepoint pre post")
VIEWS = _names("l r left right od os cc mlo lcc rcc lmlo rmlo ap pa frontal lateral")
_PATIENTS = _names(
    "patient subject participant person animal mouse donor video clip volunteer wsi speaker family"
)
TASK_WORDS = SLOT_WORDS["task"] | _names("horizon target label class")
# What a value, such as Dice's, may be measured for within one case.
PART_WORDS = TASK_WORDS | _names("organ structure region roi tissue anatomy")
_DATASETS = _names("dataset dataset_name benchmark corpus", _ID)
OTHER_TASKS = _names("assay biomarker outcome_name")  # if they have three values or more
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
_OBSERVED = _names("obs observed observation last elapsed risk")
ENTRY_NAMES = _names(
    "t0 time0 tstart start_time entry_time tentry time_in t_in ltrunc left time_from from"
)
WEIGHT_WORDS = _names("ipw iptw pweight pweights wgt wtmec")
SAMPLING_WORDS = _names("sample sampling survey case design inverse")
TRAINING = _names("train training trn derivation development discovery")
_SETS = _names("cohort set dataset data split subset sample source partition validation")
HELD_OUT = _names("test testing val valid validation dev holdout heldout eval")

# Labels that no other column than a truth has.
_DIAGNOSES = _names("malignant abnormal diseased case")
RIGHT_OR_WRONG = _names("correct error wrong")
FLAG_WORDS = RIGHT_OR_WRONG | _names("flag flagged excluded included valid train test holdout")

MISSING = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-", "–", "—"])
# Labels that are the negative one of two, whatever the other is.
_WELL = _names("normal healthy control controls benign benigne benigno 良性 正常")
_NO = _names(
    "no nein non nee não nie 否 无 negative negativo negativ négatif negatief 阴性 unchecked"
)
_NEGATIVE = (
    _WELL
    | _NO
    | _names(
        "neg absent alive living survived survivor unaffected inactive background ok legit cn hc"
    )
)
_POSITIVE = _names("malignant abnormal pathogenic dead deceased defective anomaly anomalous spam")
_ANSWERS = (
    *(("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y")),
    *(("negative", "positive"), ("neg", "pos"), ("-", "+"), ("alive", "dead")),
)
NO_NEIGHBOR = frozenset(["nn"])

_KNOWN = frozenset().union(*ROLES.values())
_STATISTIC = "mean|average|avg|total|sum|overall|median|std|sd|stdev|min|max|count"
_FOOTER = re.compile(rf"(grand |column )?({_STATISTIC})s?( value)?[.:]?", re.IGNORECASE)
_FOLLOW_UP = re.compile(r"(?i)follow.?up|surv(?!e)|time.?to|(^|_)(fu|futime|tte|os|pfs|dfs)(_|$)")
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


def is_negative(label: str, other: str) -> bool:
    """`normal` or `no CAD` beside any other label, or any label beside `defective`."""

    def is_one(text: str) -> bool:
        return key(text) in _NEGATIVE or words(text)[:1] in (["no"], ["non"], ["not"])

    if is_one(other) or key(label) in _POSITIVE:
        return False
    return is_one(label) or key(other) in _POSITIVE


def has_a_side(labels: Collection[str]) -> bool:
    """Whether one of the two labels is a known word for a negative or a positive case."""
    return any(key(label) in _NEGATIVE | _POSITIVE for label in labels)


def is_yes_or_no(labels: Collection[str]) -> bool:
    """Whether one of the two labels is a no, in one of a few languages."""
    return any(key(label) in _NO for label in labels)


def are_diagnoses(labels: Collection[str]) -> bool:
    """Whether one of the two labels says that a patient is well, or is a case."""
    return any(key(label) in _WELL | _DIAGNOSES for label in labels)


def has_role(name: str, *roles: str) -> bool:
    return any(key(name) in ROLES[role] for role in roles)


def is_known(name: str) -> bool:
    return key(name) in _KNOWN or membership(name) is not None


def is_footer(cell: str) -> bool:
    """'Total' or 'Mean value'. Stricter than `is_summary`, as a case may have 'SD001' or 'SE'."""
    return _FOOTER.fullmatch(cell.strip()) is not None


def is_summary(name: str) -> bool:
    """Among data sets or organs: 'Avg. rank' or 'Mean (16 datasets)', but not 'Total Text'."""
    if re.fullmatch(r"[a-z]+[ _-]?\d+", name.strip().casefold()):
        return False  # one of a numbered series, such as SD1 and SD2
    others = {word for word in words(name) if not word.isdigit()} - SUMMARY_WORDS
    return bool(SUMMARY_WORDS & set(words(name))) and others <= _BESIDE_A_SUMMARY


def is_unnamed(name: str) -> bool:
    return name.startswith("Unnamed: ")


def is_id(name: str) -> bool:
    ids = has_role(name, "case", "cluster", "row number")
    return ids or is_unnamed(name) or words(name)[-1:] == ["id"]


def is_label(name: str) -> bool:
    """Whether the column names things, and so is neither a score nor a feature."""
    is_repeat = has_role(name, "condition", "reader", "iteration", "imputation", "fold")
    is_other = has_role(name, "period", "bookkeeping", "origin of r")
    return is_id(name) or is_repeat or is_other or words(name)[-1:] == ["version"]


def may_be_measured(name: str) -> bool:
    """Whether a label's name, such as `lesion` or `model`, may be a finding's or a score's."""
    return is_id(name) or has_role(name, "condition", "reader")


def is_bare(name: str) -> bool:
    return len(words(name)) == 1 and not key(name).endswith(tuple(_ID.split()))


def is_reliability(column: str) -> bool:
    return has_word(column, RELIABILITY_WORDS)


def is_counter(column: str) -> bool:
    """`slice_number` or `survey_year`, which are no scores if their cells are whole numbers."""
    ends_as_one = len(words(column)) > 1 and words(column)[-1] in _COUNTERS
    return ends_as_one or key(column) in ("nr", "no")


def describes(column: str) -> bool:
    """Whether the name is that of a property of the case, such as `quality_score`."""
    if _LIMITS.intersection(words(column)[1:]):
        return True
    is_model = has_word(column, OUTPUT_WORDS) or MODEL_WORDS.intersection(words(column)[-1:])
    return not is_model and (has_word(column, _PROPERTIES) or _is_background(column))


def _is_background(column: str) -> bool:
    """A duration or a vital sign, such as `los_days`, `scan_time` or `sbp`."""
    is_timing = "time" in words(column)[1:]
    is_named = is_timing or has_word(column, _BACKGROUND) or key(column) == "heartrate"
    return is_named and not has_word(column, SCORE_WORDS | {"risk"})


def is_known_model(column: str) -> bool:
    """`resnet50` or `my_cnn`; or a mere letter, as `a` or `m2`, which describes nothing."""
    is_letter = re.fullmatch(r"[a-z]\d*", key(column)) is not None
    return is_letter or has_word(column, _KNOWN_MODELS | MODEL_WORDS | BASELINE_WORDS)


def has_word(column: str, wanted: frozenset[str]) -> bool:
    """Whether the name has such a word; a single letter counts only at either end."""
    if has_role(column, "origin of r"):
        return False
    parts = words(column)
    ends = parts[:1] + parts[-1:]
    if parts and parts[-1] in ("0", "1"):
        ends += parts[-2:-1]
    if len(parts) == 2 and len(parts[0]) == 1 and parts[1].isdigit() and int(parts[1]) > 2:
        return False  # p53 is a marker, not a probability
    return any(word in wanted and (len(word) > 1 or word in ends) for word in parts)


def is_measurement(column: str) -> bool:
    """`tumor_size_mm` or `stroma_share`, but not `size_model`."""
    return has_word(column, MEASUREMENT_WORDS) and not has_word(column, MODEL_WORDS)


def is_count(column: str) -> bool:
    return key(column) in COUNTS


def is_covariate(column: str) -> bool:
    """`age_years` or `hospital`, but not `model_with_age` or `scanner_b`."""
    first, *rest = words(column) or [""]
    return first in COVARIATE_WORDS | _PLACES and set(rest) <= _UNITS


def is_follow_up(column: str) -> bool:
    return _FOLLOW_UP.search(column) is not None


def is_truth_of(column: str, others: Collection[str], named: Collection[str] = ()) -> bool:
    """Whether the name is another column's and a word for a truth, as `prob_home_outcome` is.

    `prob_home_label` is mostly a prediction, unless a truth among `named` is formed like it.
    """
    last = "".join(words(column)[-1:])
    if last not in OF_TRUTHS or has_word(column, PREDICTED_WORDS):
        return False
    if last == "label" and not any(_added_word(truth, others) == last for truth in named):
        return False
    return bool(_added_word(column, others))


def _added_word(column: str, others: Collection[str]) -> str:
    """The last word, if the words before it are another column's name."""
    *first, last = words(column) or [""]
    return last if any(words(other) == first for other in others) else ""


def is_a_time(column: str) -> bool:
    """`T`, `time` or `months_elapsed`, but not `scan_time`."""
    parts = set(words(column))
    return bool(parts & (TIME_WORDS | {"t"})) and parts <= BESIDE_ENTRY | EVENT_WORDS | _OBSERVED


def may_name_patients(column: str) -> bool:
    """`donor` or `patient_key`, but not `patient_age`."""
    parts = set(words(column))
    is_a_property = parts & (COVARIATE_WORDS | MEASUREMENT_WORDS | {"weight"})
    return bool(parts & _PATIENTS) and not is_a_property


def is_dataset(column: str) -> bool:
    return key(column) in _DATASETS


def are_populations(column: str, labels: Collection[str]) -> bool:
    """An internal and an external cohort, but not an internal and an external carotid artery."""
    origins = [{"internal", "external"} & set(words(label)) for label in labels]
    are_sets = has_word(column, _SETS) or is_split(list(labels))
    return any(origins) and are_sets


def is_split_flag(column: str) -> bool:
    """`is_train` or `test_set`, whose yes and no tell the training rows from the others."""
    parts = set(words(column)) - {"is", "in", "set"}
    return parts <= {"train", "training", "holdout", "val"} or key(column) in ("istest", "testset")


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


def stem(column: str, wanted: frozenset[str]) -> str:
    """The model's name in `o_svm` or `svm_reliability`."""
    parts = words(column)
    if len(parts) > 1 and parts[0] in wanted:
        return column[len(parts[0]) :].strip("_-. ")
    if len(parts) > 1 and parts[-1] in wanted:
        return column[: -len(parts[-1])].strip("_-. ")
    return column
