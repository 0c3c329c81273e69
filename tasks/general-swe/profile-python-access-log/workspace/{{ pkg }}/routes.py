from collections import Counter


def ranking(hits):
    return Counter(hit.route for hit in hits).most_common()


def distance(first, second):
    table = [[row + column for column in range(len(second) + 1)] for row in range(len(first) + 1)]
    for row, a in enumerate(first, 1):
        for column, b in enumerate(second, 1):
            changed = table[row - 1][column - 1] + (a != b)
            table[row][column] = min(changed, table[row - 1][column] + 1, table[row][column - 1] + 1)
    return table[-1][-1]


def near_misses(hits):
    # TODO: compares every pair.
    names = sorted({hit.route for hit in hits})
    return [(a, b) for a in names for b in names if a < b and distance(a, b) <= 2]
