"""A workspace as a git repository that holds nothing from after its start."""

import os
from pathlib import Path

from pixelide.models.files import Entry
from pixelide.tasks.repositories.patches import Tree

ISSUE_FOLDER = "issue-images"

# A task's `setup`. Plain files become one commit. A repository, as an image brings, keeps HEAD and its
# ancestors, with their tags, since builds take their version from those.
START_HISTORY = f"""\
if [ -e .git ]; then
  git remote | xargs -r -n1 git remote remove
  git worktree prune
  git for-each-ref --format='%(objectname) %(refname)' | while read -r object name; do
    git merge-base --is-ancestor "$object" HEAD 2>/dev/null || git update-ref --no-deref -d "$name"
  done
  rm -rf .git/logs .git/*_HEAD .git/*_MSG .git/COMMIT_EDITMSG
  rm -rf .git/objects/pack/*.keep .git/objects/info/commit-graph*
  git repack -adq
  rm -f .git/objects/info/alternates
  git prune --expire=now
else
  git init -q
  git -c core.compression=1 -c core.bigFileThreshold=1 add -Af -- . ':!{ISSUE_FOLDER}'
  when='2000-01-01T00:00:00Z'
  GIT_AUTHOR_DATE=$when GIT_COMMITTER_DATE=$when git -c gc.auto=0 commit -q --allow-empty -m 'Start'
fi
mkdir -p .git/info
printf '%s\\n' /{ISSUE_FOLDER}/ __pycache__/ .pytest_cache/ >> .git/info/exclude
"""


def tree_at(root: Path) -> Tree:
    """The files of a checkout, without its history. Links are kept as links, never followed."""
    tree: dict[str, Entry | Path] = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(folder, name) for name in (*folders, *files) if name != ".git"):
            if path.is_symlink():
                tree[path.relative_to(root).as_posix()] = Entry(bytes(path.readlink()), "link")
            elif path.is_file():
                tree[path.relative_to(root).as_posix()] = path
    return tree


def first_to_read(tree: Tree) -> list[str]:
    """For `open`. Any file of the code would be a hint."""
    plain = (name for name, content in tree.items() if isinstance(content, Path) and "/" not in name)
    return sorted(name for name in plain if name.lower().startswith("readme"))[:1]
