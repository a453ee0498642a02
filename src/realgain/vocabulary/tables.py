"""Words for recognising the headings in a table of results, such as "Method" or "Dataset"."""

from realgain.vocabulary.matching import Names

HEADS_METHODS = Names(
    word="methods? models? algorithms? algos? approach(es)? systems? agents? architectures?"
)
"""The heading above the methods' names."""

HEADS_DATASETS = Names(
    word="data_?sets? data tasks? env(ironment)?s? games? benchmarks? corpus metrics? languages?"
)
"""The heading above the names of what the methods were scored on."""

A_METHOD = Names(word="ours proposed baseline")

A_DATASET = Names(
    part="cifar mnist imagenet citeseer pubmed ogb[nglb] cheetah hopper walker humanoid pendulum "
    "cartpole breakout seaquest squad mmlu hellaswag winogrande gsm8k humaneval truthfulqa boolq",
    word="cora svhn coco voc ant pong mnli qnli qqp rte mrpc cola sst sts piqa imdb wmt conll",
)
"""Benchmarks so common that their names show which way a table runs."""

_COUNTED = (
    "params?|parameters|size|[gmt]?flops|g?macs|year|venue|epochs?|layers|rank|wins|samples|"
    "instances|examples|features|attributes|classes|nodes|edges|graphs|dims?|dimensions?|"
    "resolution|horizon|homophily|hom_(ratio|level)|sparsity|density|seeds|runs"
)
_WHICH = (
    "#?(model|batch|input|image|data(set)?|train(ing|able)?|test|total|active|activated|hidden|"
    "avg|average|mean|max|of)"
)
A_DESCRIPTION = Names(
    whole=f"({_WHICH}_)*({_COUNTED})(_[a-z])? #.* (n|num|number|no_of)_(of_)?[a-z]+s "
    "([nk]_)?shots? no n d n_(train|test)"
)
"""A row or column that describes the methods or the data sets. "MMLU (5-shot)" is not one."""

_GAP = "improv(e|ements?)?|impr?o?|δ|delta|diff(erence)?|gains?|(de|in)crease|p_val(ue)?"
A_GAP = Names(
    whole=f"(%_?)?((abs|absolute|rel|relative|our|avg)_)?({_GAP})(_?%)?"
    "(_(over|vs|v_s|to|from)_.*)? δ_[a-z].* .*_δ"
)
"""A row or column that is worked out from the methods' scores."""

A_BOUND = Names(word="upper_?bounds? oracle skyline topline ceiling", whole="humans?")
"""A method that is shown for reference, and that none of the others is expected to beat."""

NOT_A_SHARE = Names(
    word="f1 auc auroc auprc m?ap m?iou dice ndcg mrr mcc matthews spearman pearson correlations? "
    "bleu sacrebleu rouge chrf meteor cider psnr ssim lpips fid ppl perplexity loss r?mse mae mape "
    "wape mase nll ece [wc]er bpb bpc elo r_?2"
)
"""A metric that does not count right answers."""

_NOT_A_SHARE_IN_A_HEADING = Names(
    word="avg average mean overall precision time latency memory speed throughput fps"
)

A_SHARE = Names(word="acc accuracy accuracies errors? em exact pass")
"""A metric that counts right or wrong answers."""

A_LOSS = Names(
    word="errors? loss r?mse mae mape nll ece fid lpips ppl perplexity [wc]er eer regret forgetting"
)
"""A metric of which less is better."""

A_GAIN = Names(
    word="acc accuracy f1 auc auroc m?ap m?iou ndcg mrr mcc precision recall bleu rouge chrf "
    "meteor psnr ssim rewards? returns? success"
)
"""A metric of which more is better. A data set may be called anything, so the list is short."""

NO_SCORE = Names(whole="n_?a nan none oom oot oor timeout fail(ed)? dnf tbd x not_reported")
"""What stands in a cell that has no number."""

A_SPREAD = Names(whole="(.*_)?(std|std_?dev|stdev|std_?err|stderr|sd|sem) se")
"""A column of the spreads of the column before it."""

SAYS_SD = Names(word="(standard|std)_?dev(iations?)? stdev sd stds?(?!_?err)")
SAYS_SE = Names(word="(standard|std)_?err(ors?)? sem s_e(_m)? mean_se")
SAYS_INTERVAL = Names(word=r"confidence_intervals? \d\d_?%_(ci|confidence)s?")
SAYS_SEEDS = Names(part="seed")
SAYS_FOLDS = Names(word="folds cross_?validation fold_cv")
"""Words by which a caption says what the numbers after ± are."""

RUNS = "seeds|runs|trials|repetitions|repeats|splits"
NUMBERS = {
    "two": 2,
    "three": 3,
    "four": 4,
    "five": 5,
    "six": 6,
    "eight": 8,
    "ten": 10,
    "twenty": 20,
}
"""The nouns and numbers by which a caption counts its runs, as in "over five seeds"."""

NO_METRIC = Names(whole="(standard|std)_errors? errors?_(bars?|detection|correction|analysis)")
"""Pairs of words in a caption, such as "error bars", that only look like a metric."""

MEASURED_ON = Names(whole="test val validation eval held_?out log")
"""Words before "loss" that make it a table's metric ("test loss"), and not a method."""


def is_no_score(dataset: str) -> bool:
    """Whether a table heading names something other than a score, such as "Params" or "Gain".

    Only the text after the last " / " counts.
    """
    last = dataset.rpartition(" / ")[2]
    return last in A_DESCRIPTION or last in A_GAP


def may_be_a_share(dataset: str) -> bool:
    """Whether the numbers under this table heading could be accuracies, unlike "BLEU" or "Time"."""
    return not (
        dataset in NOT_A_SHARE or dataset in _NOT_A_SHARE_IN_A_HEADING or is_no_score(dataset)
    )
