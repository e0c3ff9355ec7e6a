"""Leaves this process only the system calls that computing and working with files need.

Landlock by itself lets a process change the modes and times of files that it cannot open, and on
older kernels use the network and signal others. No limit on processes binds root. A list of what
is allowed closes all of these, and whatever a later kernel adds.
"""

import ctypes
import errno
import os

_ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 sendfile
    open openat stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat
    getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    ftruncate fsync fdatasync umask pipe pipe2
    brk mremap munmap mprotect msync futex
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
    getsockname getsockopt recvfrom sendto shutdown
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage
    getpid gettid getppid getuid geteuid getgid getegid getrandom uname sched_yield
    sched_getaffinity exit exit_group
"""
# Refused as forbidden. The rest seem not to exist, so that libraries try an older way.
_FORBIDDEN = """
    socket connect bind clone fork vfork execve execveat kill symlink symlinkat link linkat
    utimensat truncate chown fchown fchownat setrlimit
"""
# These succeed and do nothing, since copying a file ends in one.
_IGNORED = "chmod fchmod fchmodat"

_ALLOW, _ERRNO, _EQUAL, _MASKED_EQUAL = 0x7FFF0000, 0x00050000, 4, 7
_AF_UNIX = _SOCK_STREAM = 1
_MAP_SHARED, _MAP_ANONYMOUS = 0x01, 0x20
# Copies, flags and locks of a descriptor; not F_SETOWN, which aims a signal at another process.
_FCNTL = (0, 1, 2, 3, 4, 5, 6, 7, 1030)
_IOCTL = (0x5401, 0x5421, 0x5450, 0x5451)  # TCGETS, FIONBIO, FIONCLEX, FIOCLEX


class _Test(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("comparison", ctypes.c_int),
        ("first", ctypes.c_uint64),
        ("second", ctypes.c_uint64),
    )


class Filter:
    def __init__(self) -> None:
        try:
            self._library = ctypes.CDLL("libseccomp.so.2")
        except OSError:
            raise OSError("it needs the system library libseccomp2") from None
        self._library.seccomp_init.restype = ctypes.c_void_p
        otherwise = ctypes.c_uint32(_ERRNO | errno.ENOSYS)
        self._filter = ctypes.c_void_p(self._library.seccomp_init(otherwise))

    def enforce(self) -> None:
        self._add(_ALLOW, _ALLOWED)
        self._add(_ERRNO | errno.EPERM, _FORBIDDEN)
        self._add(_ERRNO, _IGNORED)
        # asyncio needs a pair. One of datagrams could be used to send to any other socket.
        stream = _Test(1, _MASKED_EQUAL, 0xF, _SOCK_STREAM)
        self._add(_ALLOW, "socketpair", _Test(0, _EQUAL, _AF_UNIX), stream)
        self._add(_ALLOW, "prlimit64", _Test(0, _EQUAL, 0), _Test(2, _EQUAL, 0))  # only to read
        # Not both: such memory outlives its mapping, which is all that the limit counts.
        for flag in (_MAP_SHARED, _MAP_ANONYMOUS):
            self._add(_ALLOW, "mmap", _Test(3, _MASKED_EQUAL, flag, 0))
        self._add(_ALLOW, "tgkill", _Test(0, _EQUAL, os.getpid()))
        for name, commands in (("fcntl", _FCNTL), ("ioctl", _IOCTL)):
            for command in commands:
                self._add(_ALLOW, name, _Test(1, _EQUAL, command))
        _check(self._library.seccomp_load(self._filter))

    def _add(self, action: int, names: str, *tests: _Test) -> None:
        add, array = self._library.seccomp_rule_add_array, (_Test * len(tests))(*tests)
        for name in names.split():
            # Below zero for a call that this kind of processor does not have.
            if (number := self._library.seccomp_syscall_resolve_name(name.encode())) >= 0:
                _check(add(self._filter, ctypes.c_uint32(action), number, len(tests), array))


def _check(result: int) -> None:
    if result < 0:
        raise OSError(f"the kernel took no filter of system calls ({os.strerror(-result)})")
