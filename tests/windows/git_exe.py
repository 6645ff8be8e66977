"""The program inside `git.exe`. It hands its command and its streams to `git_bridge.py`."""

import json
import os
import socket
import sys
import threading


def pass_input(connection):
    try:
        while data := os.read(0, 65536):
            connection.sendall(data)
    finally:
        connection.shutdown(socket.SHUT_WR)


def main():
    port, key = os.environ["LENT_GIT"].split()
    connection = socket.create_connection(("127.0.0.1", int(port)))
    request = {"key": key, "args": sys.argv[1:], "cwd": os.getcwd(), "env": dict(os.environ)}
    connection.sendall(json.dumps(request).encode() + b"\n")
    threading.Thread(target=pass_input, args=[connection], daemon=True).start()
    replies = connection.makefile("rb")
    while True:
        stream, number = map(int, replies.readline().split())
        if stream == 0:
            os._exit(number)
        output = sys.stdout.buffer if stream == 1 else sys.stderr.buffer
        output.write(replies.read(number))
        output.flush()


if __name__ == "__main__":
    main()
