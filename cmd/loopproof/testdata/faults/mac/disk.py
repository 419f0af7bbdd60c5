"""Shows one folder at another, as the usual disk of a Mac would: a name keeps its
spelling, and answers to any that differs in case or in how accents are written."""
import os
import sys
import unicodedata

from fusepy import FUSE, Operations


def fold(name):
    return unicodedata.normalize("NFC", name).lower()


class Disk(Operations):
    use_ns = True

    def __call__(self, operation, path, *args):
        return super().__call__(operation, path and self.find(path), *args)

    def find(self, path):
        found = sys.argv[1]
        for name in filter(None, path.split("/")):
            if not os.path.lexists(os.path.join(found, name)) and os.path.isdir(found):
                name = next((other for other in os.listdir(found) if fold(other) == fold(name)), name)
            found = os.path.join(found, name)
        return found

    def getattr(self, path, fd=None):
        st = os.fstat(fd) if fd else os.lstat(path)
        times = {key: getattr(st, key + "_ns") for key in ("st_atime", "st_mtime", "st_ctime")}
        return times | {key: getattr(st, key) for key in ("st_ino", "st_mode", "st_nlink", "st_size", "st_uid", "st_gid")}

    def rename(self, old, new):
        target = self.find(new)
        os.rename(old, os.path.join(os.path.dirname(target), os.path.basename(new)) if target == old else target)

    def create(self, path, mode):
        return os.open(path, os.O_RDWR | os.O_CREAT, mode)

    def readdir(self, path, fd):
        return [".", ".."] + os.listdir(path)

    def read(self, path, size, offset, fd):
        return os.pread(fd, size, offset)

    def write(self, path, data, offset, fd):
        return os.pwrite(fd, data, offset)

    def truncate(self, path, length, fd=None):
        os.truncate(path, length)

    def release(self, path, fd):
        os.close(fd)

    def link(self, new, old):
        os.link(self.find(old), new)

    def symlink(self, path, target):
        os.symlink(target, path)

    def utimens(self, path, times=None):
        pass

    chmod, mkdir, open, readlink, rmdir, unlink = os.chmod, os.mkdir, os.open, os.readlink, os.rmdir, os.unlink


FUSE(Disk(), sys.argv[2], foreground=True, nothreads=True, use_ino=True, hard_remove=True, attr_timeout=0, entry_timeout=0)
