"""The child process: opens a driver, then answers each pickled job on its input."""

import os
import pickle
import sys

from explorer.execute.host.job import Driver, DriverError


def _open(language: str) -> Driver:
    if language == "glsl":
        from explorer.execute.host.opengl import OpenGl

        return OpenGl()
    from explorer.execute.host.vulkan import Vulkan

    return Vulkan()


def _failure(error: Exception) -> DriverError:
    text = " ".join(str(error).split())
    return DriverError(text if isinstance(error, DriverError) else f"{type(error).__name__} {text}")


def main(language: str) -> None:
    # Drivers print to standard output, so the answers go through a copy of it.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def answer(message: object) -> None:
        pickle.dump(message, answers)
        answers.flush()

    try:
        driver = _open(language)
    except Exception as error:
        answer(_failure(error))
        return
    answer(driver.abilities)
    while True:
        try:
            answer(driver.run(pickle.load(sys.stdin.buffer)))
        except EOFError:
            return
        except Exception as error:
            answer(_failure(error))
            return


if __name__ == "__main__":
    main(sys.argv[1])
