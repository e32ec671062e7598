"""Whether only this user, and the machine's administrator, can change a file."""

import os
import stat
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path


def open_to_others(*paths: Path) -> Path | None:
    """Return the first of the paths, or of the folders above them, through which another user could change them."""
    real = [Path(os.path.realpath(path)) for path in paths]
    if sys.platform == "win32":  # Python cannot read its access lists. It keeps a user's profile private.
        return next((path for path in real if not path.is_relative_to(Path.home().resolve())), None)
    for path in dict.fromkeys(place for given in real for place in (given, *given.parents)):
        with suppress(FileNotFoundError):
            status = path.stat()
            # In a sticky folder, such as /tmp, others can add entries but not replace ours.
            guards_entries = status.st_mode & stat.S_ISVTX and path not in real
            if status.st_uid not in (0, os.geteuid()) or (_lets_others_write(path, status) and not guards_entries):
                return path
    return None


def _lets_others_write(path: Path, status: os.stat_result) -> bool:
    if status.st_mode & stat.S_IWOTH:
        return True
    return bool(status.st_mode & stat.S_IWGRP) and (status.st_gid != _own_group() or _has_access_list(path))


@cache
def _own_group() -> int | None:
    """Many systems give each user a group with no other member, and let it write to all that the user makes."""
    import grp
    import pwd

    with suppress(KeyError):
        user = pwd.getpwuid(os.geteuid())
        group = grp.getgrgid(user.pw_gid)
        if group.gr_name == user.pw_name and set(group.gr_mem) <= {user.pw_name}:
            return group.gr_gid
    return None


def _has_access_list(path: Path) -> bool:
    """With one, the group's bits stand for each user that it names."""
    with suppress(OSError):  # Some file systems have none.
        return sys.platform == "linux" and "system.posix_acl_access" in os.listxattr(path)
    return False
