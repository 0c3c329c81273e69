import operator
from functools import reduce


def merged(base, top):
    """`top` over `base`. Tables in both are merged in turn."""
    result = {}
    for key, value in (base | top).items():
        if isinstance(value, dict):
            value = merged(base.get(key, {}), top.get(key, {}))
        result[key] = value
    return result


def joined(lists):
    return sorted(set(reduce(operator.concat, lists)))


def tagged(labels, extra):
    labels = labels | extra
    return dict(sorted(labels.items()))
