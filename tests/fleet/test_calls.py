import errno
import pickle

from handeye.core.files import is_disk_full
from handeye.fleet.calls import _portable


def arrived(error, cause=None):
    error.__context__ = cause
    try:
        raise error
    except Exception:
        return pickle.loads(pickle.dumps(_portable(error)))


def test_a_full_disk_arrives_as_that_and_other_faults_with_their_traceback():
    full = OSError(errno.ENOSPC, "No space left", "frame.jpeg")
    for error in (arrived(full), arrived(ValueError("Cannot save."), full)):
        assert (is_disk_full(error), str(error)) == (True, str(full))
    assert "in arrived" in str(arrived(OSError(errno.EBADF, "Bad file descriptor")))
