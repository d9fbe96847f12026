"""A system-call filter for the sockets that a network namespace does not cut off.

A Unix socket is reached by its path, even on a read-only mount, and Docker's or the desktop's runs any command.
"""

import errno
import os
import socket
import struct

# The audit number of the architecture, then those of socket() and socketpair().
MACHINES = {"x86_64": (0xC000003E, 41, 53), "aarch64": (0xC00000B7, 198, 199), "riscv64": (0xC00000F3, 198, 199)}
IO_URING_SETUP = 425  # It could open a socket without socket().
X32_CALLS = 0x40000000
CONFINED_FAMILIES = (socket.AF_INET, socket.AF_INET6, 16)  # The last is netlink, which lists interfaces.
LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
NUMBER, ARCHITECTURE, FIRST_ARGUMENT, SECOND_ARGUMENT = 0, 4, 16, 24
ALLOW, REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM


def socket_filter() -> bytes:
    """A classic BPF program. A step is a label, an operation, its operand, and where to go if true and if false."""
    if (machine := os.uname().machine) not in MACHINES:
        raise OSError(f"there is no system-call filter for {machine} processors")
    architecture, opens, opens_pair = MACHINES[machine]
    steps: list[tuple[str, int, int, str, str]] = [
        ("", LOAD, ARCHITECTURE, "", ""),
        ("", IF_EQUAL, architecture, "", "refuse"),
        ("", LOAD, NUMBER, "", ""),
        ("", IF_AT_LEAST, X32_CALLS, "refuse", ""),
        ("", IF_EQUAL, IO_URING_SETUP, "refuse", ""),
        ("", IF_EQUAL, opens_pair, "pair", ""),
        ("", IF_EQUAL, opens, "", "allow"),
        ("", LOAD, FIRST_ARGUMENT, "", ""),
        *(("", IF_EQUAL, family, "allow", "") for family in CONFINED_FAMILIES),
        ("", RETURN, REFUSE, "", ""),
        ("pair", LOAD, SECOND_ARGUMENT, "", ""),  # One end of a datagram pair can still send to any path.
        ("", AND, 0xF, "", ""),
        ("", IF_EQUAL, socket.SOCK_STREAM, "allow", ""),
        ("", IF_EQUAL, socket.SOCK_SEQPACKET, "allow", "refuse"),
        ("allow", RETURN, ALLOW, "", ""),
        ("refuse", RETURN, REFUSE, "", ""),
    ]
    labels = [step[0] for step in steps]
    return b"".join(
        struct.pack("<HBBI", operation, *(labels.index(it) - index - 1 if it else 0 for it in jumps), operand)
        for index, (_, operation, operand, *jumps) in enumerate(steps)
    )
