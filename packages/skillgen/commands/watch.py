"""`emit --watch`: builds again whenever an input is saved."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

from attrs import Factory, define
from watchdog import events
from watchdog.observers import Observer

from skillgen.deliver import Result
from skillgen.errors import SkillgenError
from skillgen.files.read import JUNK, is_within
from skillgen.manifest import OWN_PREFIX
from skillgen.model.pack import CONFIG_FILE, LOCK_FILE, PACK_FILE, PARTS, PROJECT_PACK, files_of_pack
from skillgen.project.config import folders_above, personal_folder
from skillgen.request import Options, Request, make_request
from skillgen.run import open_run
from skillgen.sources.shapes import path_of

# An editor saves in several steps, which should make one build.
_QUIET_SECONDS = 0.02
# Reading a file is an event too, and every build reads them all.
_CHANGES: list[type[events.FileSystemEvent]] = [
    *(events.FileModifiedEvent, events.FileCreatedEvent, events.FileDeletedEvent, events.FileMovedEvent),
    *(events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent),
]


def watch(emit: Callable[[], Result], options: Options) -> Iterator[Result | SkillgenError]:
    """Calls `emit` now and after each save, and yields its result or its error. `options` are its own."""
    request, saves = make_request(options), _Saves()
    while True:
        _find_inputs(request, saves)
        # Each build gets new watches, as folders come and go. They start first, so that no save is missed.
        observer = Observer()
        observer.start()
        try:
            for folder in saves.folders():
                with suppress(FileNotFoundError, PermissionError):
                    observer.schedule(saves, folder, recursive=folder in saves.paths, event_filter=_CHANGES)
            try:
                yield emit()
            except SkillgenError as error:
                yield error
            saves.wait()
        finally:
            # Closing a watch can take longer than a build.
            Thread(target=observer.stop, daemon=True).start()


@define(eq=False, slots=False)
class _Saves(events.FileSystemEventHandler):
    paths: frozenset[str] = frozenset()
    """The real paths of the files and folders that are inputs, or would be if they existed."""
    outputs: frozenset[str] = frozenset()
    queue: SimpleQueue[str] = Factory(SimpleQueue)

    def folders(self) -> list[str]:
        """Each input folder, and the folder around each input, which sees it come and go."""
        return sorted(filter(os.path.isdir, {*self.paths, *map(os.path.dirname, self.paths)}))

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
            is_ignored = os.path.basename(path).startswith(OWN_PREFIX) or any(
                is_within(path, output) for output in self.outputs
            )
            inside = [path[len(it) :].split(os.sep) for it in self.paths if is_within(path, it)]
            if not is_ignored and any(map(JUNK.isdisjoint, inside)):
                self.queue.put(path)

    def wait(self) -> None:
        # With a time limit, Ctrl+C gets through on Windows too.
        while not self._took(0.5):
            pass
        while self._took(_QUIET_SECONDS):
            pass

    def _took(self, seconds: float) -> bool:
        try:
            return bool(self.queue.get(timeout=seconds))
        except Empty:
            return False


def _find_inputs(request: Request, saves: _Saves) -> None:
    """Only ever adds, so that a file stays watched while a typo in it keeps the packs from loading."""
    roots = [personal_folder()] if request.is_personal else folders_above(request.start or "")
    paths = [os.path.join(root, name) for root in roots for name in (CONFIG_FILE, LOCK_FILE, PROJECT_PACK)]
    packs: list[str] = []
    files: set[str] = set()
    with suppress(SkillgenError), open_run(request) as run:
        saves.outputs |= set(map(os.path.realpath, run.folders))
        packs += (path_of(it.spec, it.base) for it in request.references(run.project))
        for pack in (it for it in run.load().packs if not it.location.identity):
            packs.append(pack.location.folder)
            files.update(files_of_pack(pack))
    for folder in filter(os.path.isdir, packs):
        has_parts = os.path.exists(os.path.join(folder, PACK_FILE))
        paths += [os.path.join(folder, name) for name in (PACK_FILE, *PARTS)] if has_parts else [folder]
    saves.paths |= set(map(os.path.realpath, paths))
    # A symlink, or a link in a skill's text, can bring in a file from outside all those folders.
    watched = tuple(os.path.join(path, "") for path in saves.paths)
    saves.paths |= {real for real in map(os.path.realpath, files) if not real.startswith(watched)}
