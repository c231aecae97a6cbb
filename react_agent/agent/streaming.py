"""A run as a generator of its steps."""

from collections.abc import Callable, Generator
from concurrent.futures import Future
from dataclasses import replace
from queue import SimpleQueue

from react_agent.agent.asking import Caller
from react_agent.core.run import Run, Step
from react_agent.support.threads import Cancellation, next_in, start


def stream(
    ask: Callable[[Caller], Run], caller: Caller, stop: Cancellation
) -> Generator[Step | Run, None, None]:
    """Yield each step, and then the Run.

    `ask` runs on another thread. It waits after each step until the next item is asked for, and
    is stopped if the generator is closed.
    """
    # Each step comes with a future that is set once it has been read. None ends the queue.
    queue: SimpleQueue[tuple[Step, Future[None]] | None] = SimpleQueue()
    written: list[Step] = []
    sent = 0

    def on_step(step: Step) -> None:
        nonlocal sent
        # A step comes here twice: when the model has written it, and when its tool has run.
        if not any(step is other for other in written):
            written.append(step)
        while sent < len(written) and _is_finished(written[sent]):
            read: Future[None] = Future()
            queue.put((written[sent].frozen(), read))
            sent += 1
            stop.wait_for(read)

    running = start(ask, replace(caller, on_step=on_step, cancellation=stop))
    running.add_done_callback(lambda _: queue.put(None))
    try:
        for step, read in iter(lambda: next_in(queue), None):
            yield step
            read.set_result(None)
        run = running.result()
        for step in written[sent:]:  # Their tools gave no result.
            yield step.frozen()
        yield run
    finally:
        stop.cancel()


def _is_finished(step: Step) -> bool:
    return bool(step.outcome) or not step.tool
