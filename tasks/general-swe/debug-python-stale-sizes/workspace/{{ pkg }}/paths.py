def find(root, path):
    for name in filter(None, path.split("/")):
        root = root.folders[name]
    return root


def place(root, path):
    """The folder that holds a path, and the name in it."""
    folder, _, name = path.rpartition("/")
    return find(root, folder), name
