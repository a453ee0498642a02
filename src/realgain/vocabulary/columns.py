"""Guess from a column's name what it holds, such as labels or ids."""

from realgain.vocabulary.matching import Names, plain

UNNAMED = "Unnamed: "
"""Followed by its position, pandas' name for a column that has none."""

USUAL_NAMES = {
    "id": "id example_id instance_id sample_id doc_id question_id index",
    "label": "label y_true target gold truth",
    "prediction": "prediction pred y_pred",
    "probability": "probability prob y_prob y_score",
    "score": "correct score",
    "model_column": "model system",
    "run": "run seed",
    "draw": "draw",
    "fold": "fold",
    "repeat": "repeat",
    "dataset": "dataset",
    "input": "input text prompt question",
}
"""The names that give a column its role without an option."""

LESS_CERTAIN_NAMES = {
    "id": "task_id unique_id problem_id item_id query_id image_id row_id qid uid uuid idx",
    "label": "true_label gold_label true_class ground_truth labels label_ids targets actual "
    "y_test y",
    "prediction": "pred_label predicted_label pred_class predicted_class predicted predictions "
    "preds y_hat",
    "probability": "proba probs probabilities pred_prob pred_proba y_proba logits",
    "score": "passed is_correct",
    "model_column": "model_name",
    "run": "random_seed random_state",
    "input": "instruction user_input",
}
"""The names that count only where the table cannot be read without them."""

CLASS_PREFIX = "prob"
"""`prob_cat` and `prob_dog` hold each class's probability."""

_USUAL, _LESS_CERTAIN = (
    {plain(name): role for role, names in listed.items() for name in names.split()}
    for listed in (USUAL_NAMES, LESS_CERTAIN_NAMES)
)


def role_of(name: str) -> str | None:
    """Return the role that a column of this name usually has, as "label" for `y_true`, or None."""
    return _USUAL.get(plain(name))


def possible_role_of(name: str) -> str | None:
    """Return what a column of this name may be for, such as "label"; None if it suggests nothing.

    Unlike `role_of`, this also accepts names that often mean something else.
    """
    return role_of(name) or _LESS_CERTAIN.get(plain(name))


def is_unnamed(name: str) -> bool:
    """Whether this is what pandas or Arrow calls an index that has no name."""
    return name.startswith((UNNAMED, "__index_level_"))


# What identifies or describes an example.

ID_LIKE = Names(whole="(.*_|[qupsg])?(id|idx)")
"""Names of ids, such as `user_id`, `qid` and `PassengerId`."""

_OWNERS = (
    "account|article|author|client|conv|conversation|customer|dialog|dialogue|doc|document|"
    "household|participant|passage|patient|person|recording|repo|repository|session|speaker|"
    "study|thread|user|video|writer"
)
GROUP = Names(
    whole=f"({_OWNERS})(_?name)? "
    f"(.*_)?({_OWNERS}|subject|group|cluster)_?(id|idx|uid|uuid|key|no|nr|num|number|hash)"
)
"""Names of something that several rows come from, such as a patient or a repository."""

UNIT = Names(
    whole="(.*_|[qupsg])?(id|idx) "
    f"(.*_)?({_OWNERS}|site|hospital|clinic|centre|center|batch|store|shop|school|device|machine|"
    "sensor|station|group|cluster|family|team|source|template|scene|episode|product|item|company|"
    "city|zip|rater|annotator|judge|worker|query|question|prompt|image|slide|case|series|mrn|subj|"
    "student|animal|mouse|driver|player|game|match|essay|file|(icu)?stay|admission|encounter|"
    "protein|molecule|scaffold|clip|scan|exam|book|song|album|artist|movie|vehicle|field|farm)"
    "(_?(no|nr|code|key|name))?",
    unless=Names(word="per n num number count"),
)
"""Names of things that rows may share. Whole numbers under them are ids, and not quantities."""

_KINDS = (
    "task|subject|category|set|domain|topic|family|suite|benchmark|dataset|language|lang|level|"
    "difficulty|source|type"
)
TASK = Names(word=f"(sub)?({_KINDS}|repo|repository)")
"""Names of what a benchmark may be sorted by, so that its rows come in blocks."""

CATEGORY = Names(
    whole=f"(.*_)?(sub)?({_KINDS}|class|label|genre|locale)(_?(name|code))? "
    "(.*_)?(category|class|label|language|lang)_?id"
)
"""Names of a fixed set of categories, not a sample of them: task, subject, language, class."""

ATTRIBUTE = Names(
    whole="age year sex gender patient subject user speaker site group cluster timestamp"
)
"""Names of facts about an example, which are never models."""

HUMAN = Names(part="human")
WEIGHT = Names(whole="sample_?weights?")
CENSORED = Names(part="(?<!un)(?<!not_)censor alive survived")
"""A survival column in which 1 may mean that the event was not observed."""

TIME = Names(
    whole="t ds ts day week step period time(_?(id|idx|step))?",
    part="(?<!candi)(?<!vali)(?<!up)date timestamp",
)
MAYBE_DURATION = Names(whole="time")
"""Names in `TIME` that just as often say how long something took."""

CALENDAR = ("year", "month", "day", "hour", "minute")
"""The parts of a date that is spread over several columns, the largest first."""

BIRTH = Names(word="dob born", part="birth")
"""A date that stands for an age, and not for when the row was observed."""

FORECAST_KEYS = ("ds", "cutoff")
"""With a series' id, the key of the frames that Prophet and Nixtla's libraries write."""

# What a row stands for, if not for an example.

_NUMBERED = "(_?(id|idx|index|no|nr|num|number))?"
_OF_WHAT = "((random|rng|train|training|test|val|cv|data|split|init|model|env|inner|outer)_)?"
FOLD = Names(whole=f"{_OF_WHAT}(k_?|cv)?folds?{_NUMBERED} cv(_?(split|id|index))? split_?(id|n.*)?")
RUN = Names(whole=f"{_OF_WHAT}(seed|run|rep|replicate|trial){_NUMBERED} random_?state")
SEED = Names(word="seed run random_?state")
"""The names of runs that cannot mean folds, as `trial` and `rep` can."""

REPEAT = Names(whole=f"{_OF_WHAT}(rep|repeat|repetition|replicate|trial|iter(ation)?){_NUMBERED}")
"""What may number the repeats of a cross-validation. A `round` often has examples of its own."""

DRAW = Names(whole="order swap(ped)? flipped draw trial attempt epoch try rollout")
"""What may number several answers to one question."""

STEP = Names(
    whole="(.*_)?((global|train|training|env|total|num|n)_?)(time_?)?(step|epoch|iter|iteration)s? "
    f"((train|trainer|eval)_)?(step|epoch|iter|iteration|checkpoint|ckpt){_NUMBERED} "
    "steps epochs iterations time_?steps"
)
"""How far training had come: the x-axis of a learning curve."""

MAYBE_STEP = Names(
    word="episodes? rounds? generations? frames? tokens updates? batch(es)? seen interact(ion)?s "
    "steps? epochs? trees estimators flops train(ing)?_size wall_?(time|clock) elapsed"
)
"""The x-axis of a learning curve, or else a fact about an example, such as a test episode."""

ITERATION = Names(whole=f"iter(ation)?{_NUMBERED}")
"""A step of training, or else a repeat of the whole experiment."""

CROSS_VALIDATE = ("fit_time", "score_time")
"""The columns by which the result of scikit-learn's `cross_validate` is known."""

SPLIT = Names(whole="set phase stage usage", part="split subset partition")
TRAINING = Names(whole="train training")
"""The values of a `SPLIT` column that mark training rows."""

# What an experiment records beside its results.

ROW_INDEX = Names(whole="(.*_)?(index|indices|idx) row sample example instance")
"""Names of an example's place in the data that it was split from."""

COUNTER = Names(
    whole="# no nr row number index "
    "(.*_)?(attempt|trial|sample|row|run|epoch|turn)_?(index|num|number)"
)
SETTING = Names(whole="params?_.+ config_.+ hparams?_.+ (user|system)_attrs_.+")
_TUNED = Names(
    whole="(.*_)?(lr|learning_?rate|batch_size|weight_decay|dropout(_rate)?|momentum|optimizer|"
    "scheduler(_type)?|warmup(_(steps|ratio))?|(n|num)_(layers|heads|estimators|leaves)|max_depth|"
    "hidden_(size|dim|units)|lora_(r|rank|alpha)|label_smoothing|(num|max|n)(_train)?_epochs)",
    unless=Names(word="final last current end best actual stopped"),
)


def is_tuned(name: str) -> bool:
    """Whether a column's name is that of a commonly tuned hyperparameter, such as `lr`."""
    # `train/lr` is the last value that a scheduler logged.
    return name in _TUNED and "/" not in name


ENVIRONMENT = Names(whole="env(_(id|name))? environment")
OF_ONE_RUN = Names(
    word="seeds? random_?state devices? gpus? host(name)? node port pid job best stopped workers",
    whole="(.*_)?((run|exp|experiment)_?(name|id)|(output|out|log|logging|save|checkpoint|ckpt|run|"
    "exp|work|results?|cache|default_root)_?(dir|path)|timestamp|(start|end)_time|local_rank) "
    "rep(licate|etition)? trial",
)
"""Parameters that may well differ between retrainings of one model."""
OBJECTIVE = Names(whole=r"values_\d+")
"""One of several goals of a tuner, as Optuna names them."""

DURATION = Names(
    whole="duration elapsed runtime (fit|score|train|training|wall|elapsed|total)_?time(_s)?"
)
SPREAD = Names(whole=r"(.*_)?(std|stdev|stderr|sd|ci_(low|high)) .+_(lo|hi)_[\d_]+")
"""Names of another column's standard deviation, error or interval, such as `ETS-lo-90`."""

CONFIDENCE_ENDINGS = ("conf", "confidence")
"""Suffixes of a column that holds a model's confidence, as in `resnet_conf`."""

SELDOM_A_MODEL = Names(
    whole="((sample|example|row|class)_?)?weights? (k|cv)_?fold split ds cutoff date time month "
    "week day hour horizon length (n|num)_(?!gram).+"
)
"""Names that are more often a fact about the row than a model."""

MODEL_NAMES = Names(
    whole="(model|system|method|algo|algorithm|agent|variant|approach|arm|classifier|estimator|"
    "policy|config)(_?name)?"
)
"""In a long table, a column that may hold the models' names."""

SECRET = Names(word="key token secret password credentials? auth url headers")
"""Names of settings whose values must not reach a report."""

GRADED_BY = Names(
    whole="(judge|grader|evaluator|scorer|rubric)(_(model|name|version|prompt))? "
    "((eval|test|data|dataset)_)?split (dataset|data|benchmark|eval|test_set)_(version|revision)"
)
"""Names of what must be the same for every model, such as the judge or the data's version."""

STATUS = Names(
    whole="(.*_)?(status|error|exception)(_(type|message|msg|code))? (finish|stop|done)_reason"
)
"""Names of columns that say how the call to a model ended."""

BREAKDOWN = Names(
    whole="length error exception",
    word="api_?error oom 429 50[0234] max_(output_)?tokens",
    part="time(d_)?out rate_?limit truncat content_filter overloaded connection_?(error|reset) "
    "out_?of_?memory context_(length|window) pars(e|ing)_(error|fail)",
)
"""Values of a `STATUS` column, or names of flags, that mean a call failed or was cut off."""

_OF_A_CALL = "((api|call|request|http|response|inference|generation|job|run|is|has)_)*"
CALL_STATUS = Names(whole=f"{_OF_A_CALL}status")
"""Names in `STATUS` that are about the call itself, unlike `compile_status`."""

FAILED = Names(whole=f"{_OF_A_CALL}(fail(ed|ure)?|errored|crashed|aborted|cancell?ed)")
WENT_WELL = Names(whole=f"{_OF_A_CALL}(ok|success(ful)?|succeeded) completed? done finished 200")
"""Values of a `CALL_STATUS`, or names of flags, that may be about the call or about its grade."""

OUTPUT_TOKENS = Names(
    whole="(usage_)?((n|num)_)?(completion|output|generated|response|new)_tokens tokens_out"
)
"""Names of the number of tokens in a model's answer."""

RESPONSE = Names(
    whole="((model|raw)_)?(response|completion|generation|output|reply)(_text)? generated_text "
    "(model|extracted)_answer"
)
"""A model's answer in words, beside its grade."""

OVERLAP = Names(word="dice dsc m?iou jaccard", unless=Names(word="loss"))
"""Scores of a segmentation or a box, which are 0 whenever the object was missed."""

METRIC_NAME = Names(whole="metric measure")
"""In a tidy table, the column that says what the values are."""

# The truth, and answers to it.

_A_METHOD = Names(
    part="smooth encod nois[ey] propagat spreading esrgan net(work)?$ free context passage "
    "retriev prompt only data soft hard pseudo",
    word="rag cot shot llm gpt bert lora agent sft rl model baseline",
)
TRUTH = Names(
    word="real actuals? true truth observed measured gold target label y", unless=_A_METHOD
)
"""Names that suggest the true values: `actual_sales`, but not a method like `label_smoothing`."""

PLAINLY_TRUTH = Names(
    whole="(actual|true|observed)(_.+)? .+_(actuals?|true|truth|observed)", unless=_A_METHOD
)
"""Names that leave no doubt that they are the true values, such as `sales_actual`."""

SAYS_LABEL = Names(part="label truth")
"""The less certain names of the label that no model would have."""

OFTEN_PREDICTED = Names(
    whole="((is|has|true)_?)?(class|gt|outcome|churn(ed)?|fraud|spam|survived|default(ed)?|"
    "diagnosis|disease|malignant|click(ed)?|converted|sentiment|(sale_?)?price|sales|demand|load|"
    "species|readmit(ted)?|attrition|exited|died|mortality|toxic) "
    "(expected|correct|right)_(answer|class|output|value|choice) expected answer_?key"
)
"""Names of common prediction targets, such as `churn` or `price`."""

ANSWER = Names(
    word="y?pred(s|ict(ed|ions?))? prob(s|as?|abilit(y|ies))? y_?hat",
    unless=Names(word="log gold true label target"),
)
"""Names of a model's ungraded output, such as `y_pred`, but not a grade such as `gold_prob`."""

RIGHT_OR_WRONG = Names(whole="(is_?)?correct passed")
KAGGLE_USAGE = "usage"
"""In a Kaggle solution, the column that marks rows as public, private or ignored."""

BATTLE = ("model_a", "model_b", "winner")
BATTLE_SIDES = ("left", "right", "winner")
"""The columns of a table of battles, as Evalica and Crowd-Kit name them."""

ONE_HOT_WINNER = ("winner_model_a", "winner_model_b", "winner_tie")
"""The winner as three columns of 0 and 1, as in the arena's Kaggle files."""

RACE_LOG = ("error", "fingerprint")
"""The columns by which the log of `race` is known."""
