"""The shell commands' side of a session. Each step loads this anew, so it imports only what is built in."""

import _socket  # `socket` adds nothing that is needed here, and takes milliseconds.
import marshal
import os
import sys

VERSION = 2
"""Of the exchange. A request is the marshalled (version, method, arguments, as_json), ended by a shutdown.

The reply is UTF-8: a line that says `ok` or `error`, then the text to print.
"""


def _refusal(message: str) -> Exception:
    from pixelide.models.errors import UsageError

    return UsageError(message)


def session_folder(name: str) -> str:
    as_letters = name[:1].replace("_", "a") + name[1:].translate(str.maketrans("_.-", "aaa"))
    if len(name) > 64 or not as_letters.isalnum():
        raise _refusal(f"{name[:80]!r} cannot name an episode. Use letters, digits, '.', '-' and '_'.")
    state = os.environ.get("XDG_STATE_HOME", "")
    if not state.startswith("/"):
        state = os.path.expanduser("~/.local/state")  # noqa: PTH111
    folder = f"{state}/pixelide/shell/{name}"
    os.makedirs(folder, mode=0o700, exist_ok=True)  # noqa: PTH103
    return folder


def socket_path(folder: int) -> str:
    """A path to an open folder's socket that fits a socket address, however long the folder's own is."""
    return f"/proc/self/fd/{folder}/socket"


def launch(name: str) -> None:
    """Start the process that will hold the episode, and leave it running."""
    import subprocess

    folder = session_folder(name)
    command = [sys.executable, "-P", "-m", "pixelide.serve.daemon", folder]
    nothing = subprocess.DEVNULL
    daemon = subprocess.Popen(
        command, stdin=nothing, stdout=subprocess.PIPE, stderr=nothing, start_new_session=True
    )
    assert daemon.stdout is not None
    with daemon.stdout:
        said = daemon.stdout.readline().strip()
    if said == b"taken":
        raise _refusal(f"The episode {name!r} is still running. Run `pixelide stop`, or pass another --name.")
    if said != b"listening":
        raise _refusal(f"The episode's process did not start. See {folder}/log.")


def ask(name: str, method: str, arguments: list[str], *, as_json: bool) -> str:
    """The result, as the text to print."""
    folder = session_folder(name)
    descriptor, connection = os.open(folder, os.O_RDONLY), _socket.socket(_socket.AF_UNIX)
    try:
        connection.connect(socket_path(descriptor))
        connection.sendall(marshal.dumps((VERSION, method, arguments, as_json)))
        connection.shutdown(_socket.SHUT_WR)
        reply = b"".join(iter(lambda: connection.recv(2**16), b""))
    except (FileNotFoundError, ConnectionRefusedError):
        raise _refusal(f"No episode named {name!r} is running. Run `pixelide start TASK`.") from None
    except ConnectionError:
        reply = b""
    finally:
        connection.close()
        os.close(descriptor)
    status, _, text = reply.decode(errors="surrogatepass").partition("\n")
    if status == "ok":
        return text
    if status == "error":
        raise _refusal(text)
    raise _refusal(f"The episode's process died, or is of another release. See {folder}/log.")
