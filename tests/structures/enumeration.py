"""Every structure's definition, as slow lists of all its paths. Nothing here shares code with the package."""

from itertools import combinations, pairwise, product

import numpy as np


def subsets(items):
    return [subset for size in range(len(items) + 1) for subset in combinations(items, size)]


def overlap(a, b):
    return a[0] < b[1] and b[0] < a[1]


def cross(a, b):
    return a[0] < b[0] < a[1] < b[1] or b[0] < a[0] < b[1] < a[1]


def maximal_sets(spans, among):
    """As tuples of indices in text order."""
    free = [()]
    for new in sorted(among, key=lambda index: spans[index][0]):
        free += [(*found, new) for found in free if not any(overlap(spans[new], spans[old]) for old in found)]
    return [found for found in free if all(any(overlap(spans[i], spans[j]) for j in found) for i in among)]


def non_crossing_sets(spans):
    """As tuples of indices by start, wider first."""
    order = sorted(range(len(spans)), key=lambda index: (spans[index][0], -spans[index][1]))
    return [found for found in subsets(order) if not any(cross(spans[a], spans[b]) for a, b in combinations(found, 2))]


def segmentations(length, widths, labels):
    """As tuples of (start, end, label)."""
    if length == 0:
        return [()]
    bounds = [list(pairwise((0, *cuts, length))) for cuts in subsets(range(1, length))]
    return [
        tuple((start, end, label) for (start, end), label in zip(spans, tags, strict=True))
        for spans in bounds
        if all(end - start <= widths for start, end in spans)
        for tags in product(range(labels), repeat=len(spans))
    ]


def cell(segment):
    start, end, label = segment
    return start, end - start - 1, label


def path_score(path, scores, transitions, start=None, end=None):
    """`scores` is one row's (N, K, C), as an array or a tensor."""
    total = sum(scores[cell(segment)] for segment in path) + sum(transitions[a[2], b[2]] for a, b in pairwise(path))
    return total + start[path[0][2]] + end[path[-1][2]] if path and start is not None else total


def candidates(filter_scores, length):
    widths = filter_scores.shape[1]
    spans = [(start, end) for start in range(length) for end in range(start + 1, min(start + widths, length) + 1)]
    labelled = [(start, end, int(np.argmax(filter_scores[start, end - start - 1]))) for start, end in spans]
    return [span for span in labelled if span[2] != 0]


def paths_through(nodes, scores):
    """The maximal sets of the (start, end, label) nodes that are not forbidden, as tuples of nodes."""
    allowed = [index for index, node in enumerate(nodes) if scores[cell(node)] != -np.inf]
    return [tuple(nodes[index] for index in found) for found in maximal_sets(nodes, allowed)]


def training_nodes(filter_scores, length, gold):
    rivals = [span for span in candidates(filter_scores, length) if any(overlap(span, entity) for entity in gold)]
    return [*gold, *(span for span in rivals if span[:2] not in [entity[:2] for entity in gold])]


def log_sum(scores):
    return np.logaddexp.reduce(list(scores), initial=-np.inf)
