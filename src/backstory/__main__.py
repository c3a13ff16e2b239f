import gc
import signal
import sys


def main() -> None:
    # Until `run` takes over there is nothing to tidy, and a KeyboardInterrupt would print a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Importing and reading a log allocate much and free little, so the collector's default pace only wastes time.
    gc.set_threshold(100_000, 20, 100)
    from backstory._cli import run

    status = run()
    gc.freeze()  # or Python would search all of memory for cycles on its way out
    sys.exit(status)


if __name__ == "__main__":
    main()
