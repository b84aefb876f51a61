"""200 threads that compete for the GIL under 900 frames each, for as many seconds as the argument says."""
import sys
import threading
import time

go = threading.Event()
end = time.monotonic() + float(sys.argv[1])


def descend(depth: int) -> None:
    if depth > 0:
        descend(depth - 1)
        return
    go.wait()
    while time.monotonic() < end:
        for _ in range(2000):
            pass


threads = [threading.Thread(target=descend, args=(900,)) for _ in range(200)]
for thread in threads:
    thread.start()
go.set()
for thread in threads:
    thread.join()
