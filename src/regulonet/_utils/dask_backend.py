"""Execution of chunks on a dask cluster. Shared arrays are sent once, and the loss of a worker is tolerated."""

import hashlib
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from joblib import parallel_config
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits

from regulonet._utils.exceptions import InputError

# Arrays of at least this size are sent separately from the function.
MIN_OUT_OF_BAND_BYTES = 2**16
# The most recently used arrays stay on the cluster for the next pass over the data.
MAX_CACHED_ARRAYS = 16
CONNECT_TIMEOUT_SECONDS = 10

_array_futures: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()


def get_dask_backend() -> Any:
    """Return joblib's dask backend if the caller has configured it, and otherwise None."""
    backend = get_active_backend()[0]
    return backend if hasattr(backend, "client") else None


@contextmanager
def connect_to_cluster(address: str) -> Iterator[None]:
    """Send all parallel work to the workers of the dask scheduler at `address`."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A cluster needs dask: pip install distributed.") from error
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot connect to a dask scheduler at {address!r}: {error}") from error
    with client, parallel_config(backend="dask", client=client):
        yield


def _send_array(backend: Any, array: pickle.PickleBuffer) -> Any:
    """Send an array as a task, which the scheduler can rerun. Scattered data would be lost with its worker."""
    key = f"array-{hashlib.sha256(array.raw()).hexdigest()}"
    futures = _array_futures.setdefault(backend, {})
    futures[key] = futures.pop(key, None) or backend.client.submit(bytearray, array.raw().tobytes(), key=key)
    if len(futures) > MAX_CACHED_ARRAYS:
        del futures[next(iter(futures))]
    return futures[key]


def _run_chunk(chunk: bytes, job: bytes, *arrays: bytearray) -> Any:
    function, shared = pickle.loads(job, buffers=arrays)
    # The limit is never restored, since the worker's other threads may still depend on it.
    threadpool_limits(1, user_api="blas")
    return function(pickle.loads(chunk), *shared)


def map_on_cluster[T](backend: Any, function: Callable[..., T], chunks: Sequence[Any], shared: tuple) -> Iterator[T]:
    """Yield ``function(chunk, *shared)`` for each chunk, in order."""
    import cloudpickle

    client = backend.client
    arrays = []

    def send_if_large(array: pickle.PickleBuffer) -> bool:
        is_in_band = array.raw().nbytes < MIN_OUT_OF_BAND_BYTES
        if not is_in_band:
            arrays.append(_send_array(backend, array))
        return is_in_band

    job = client.submit(bytes, cloudpickle.dumps((function, shared), 5, buffer_callback=send_if_large), pure=False)
    # A few chunks for each thread keep the workers busy without filling their memory with results.
    max_pending = 4 * backend.effective_n_jobs(-1)
    pending = deque[Any]()
    for chunk in chunks:
        pending.append(client.submit(_run_chunk, pickle.dumps(chunk), job, *arrays, pure=False))
        if len(pending) > max_pending:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
