"""Runs the pipelines that it is sent on stdin, and answers with their time and peak memory.

A child's peak memory starts at its parent's, so they are forked from this small process, not from pytest.
"""

import marshal
import os
import signal
import sys
import time


def start(argv, env, timeout, streams):
    if pid := os.fork():
        return pid
    try:
        for target, stream in enumerate(streams):
            os.dup2(stream, target)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.alarm(timeout)
        os.execve(argv[0], argv, env)
    except OSError as error:
        os.write(2, f"{argv[0]}: {error.strerror}\n".encode())
    finally:
        os._exit(127)


def run(stages, env, timeout, stdout, stderr):
    output, errors = (os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC) for path in (stdout, stderr))
    source = os.open(os.devnull, os.O_RDONLY)
    began = time.perf_counter()
    children = []
    for number, argv in enumerate(stages, 1):
        next_source, sink = os.pipe() if number < len(stages) else (None, output)
        children.append(start(argv, env, timeout, (source, sink, errors)))
        os.close(source)
        os.close(sink)
        source = next_source
    ended = [os.wait4(child, 0) for child in children]
    seconds = time.perf_counter() - began
    os.close(errors)
    codes = [os.waitstatus_to_exitcode(status) for _, status, _ in ended]
    peak_bytes = sum(usage.ru_maxrss for *_, usage in ended) * (1 if sys.platform == "darwin" else 1024)
    return codes, seconds, peak_bytes


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    while sys.stdin.buffer.peek(1):
        marshal.dump(run(*marshal.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.flush()
