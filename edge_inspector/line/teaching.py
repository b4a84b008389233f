"""Teaching at the loom: record, learn in a process of its own so that no mark waits, and hand the bundle over."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Callable
from dataclasses import replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Literal

from edge_inspector.detection.bundle import save_bundle
from edge_inspector.errors import InputError
from edge_inspector.files import write_atomically
from edge_inspector.hardware.clock import Clock
from edge_inspector.hardware.worker import Worker
from edge_inspector.line.api import Refused, TeachingStatus
from edge_inspector.line.recording import Recording

log = logging.getLogger(__name__)

_NICENESS = 19
_POLL_S = 0.1
Answer = Literal["pattern", "defect"] | None


class Teaching:
    """One style's way from its recording to a bundle in use. `use` takes the new file, and says where it went."""

    def __init__(
        self, style: str, recording: Recording, drafts: Path, clock: Clock, use: Callable[[Path], Path]
    ) -> None:
        self.status = TeachingStatus(style, "recording")
        self._recording, self._drafts, self._use = recording, drafts, use
        self._learner: tuple[BaseProcess, Connection] | None = None
        self._answer: Answer = None
        self._worker = Worker(clock, "teaching", self._advance, self._end_learner)
        self._worker.start()

    def answer(self, is_pattern: bool) -> None:
        if self.status.stage != "question":
            raise Refused("teaching is not waiting for an answer", "no_question")
        self._answer = "pattern" if is_pattern else "defect"
        self.status = TeachingStatus(self.status.style, "learning")

    def stop(self) -> None:
        self._worker.stop(10)
        if self.status.is_busy:
            self._recording.stop()
            self.status = TeachingStatus(self.status.style, "stopped")

    def _advance(self) -> float:
        try:
            if self.status.stage == "recording":
                self._follow_recording()
            elif self.status.stage == "learning":
                self._follow_learner()
        except (InputError, OSError) as error:
            self.status = TeachingStatus(self.status.style, "failed", message=str(error))
        if self.status.stage != "learning":
            self._end_learner()
        return _POLL_S if self.status.is_busy else 60.0

    def _follow_recording(self) -> None:
        recorded, style = self._recording.status, self.status.style
        if recorded.error:
            raise InputError(f"the frames cannot be saved: {recorded.error}")
        if recorded.active:
            self.status = replace(
                self.status, progress=recorded.saved / recorded.wanted, message=self._recording.trouble
            )
        else:
            self.status = TeachingStatus(style, "learning" if recorded.ended == "done" else "stopped")

    def _follow_learner(self) -> None:
        if self._learner is None:
            spawn = multiprocessing.get_context("spawn")  # a fork would inherit the line's threads, pins and cameras
            listening, telling = spawn.Pipe(duplex=False)
            work = self.status.style, self._recording.status.folder, self._answer, self._drafts, telling
            with telling:
                (process := spawn.Process(target=_learn, args=work, daemon=True)).start()
            self._learner = process, listening
        pipe, news = self._learner[1], self.status
        try:
            while news.stage == "learning" and pipe.poll(_POLL_S):
                self.status = news if (news := pipe.recv()).stage == "learning" else self.status
        except EOFError:
            raise InputError("learning ended before it was done; the board may be short of memory") from None
        if news.bundle_path:
            news = replace(news, bundle_path=self._use(news.bundle_path))
        if news.stage != "learning":
            log.info("teaching %s: %s. %s", news.style, news.stage, news.message or "")
        self.status = news

    def _end_learner(self) -> None:
        if self._learner:
            (process, pipe), self._learner = self._learner, None
            process.kill()
            process.join()
            pipe.close()


def _learn(style: str, folder: Path, answer: Answer, drafts: Path, pipe: Connection) -> None:
    """Sends statuses, of which the last is the outcome. It dies at its next one if the line has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(_NICENESS)

    from edge_inspector.teaching.options import Options
    from edge_inspector.teaching.teach import teach
    from edge_inspector.teaching.teaching_set import LoneLineError

    def kept(picture: bytes | None) -> Path | None:
        if picture:
            with write_atomically(drafts / ".teaching.png") as file:
                file.write(picture)
        return drafts / ".teaching.png" if picture else None

    try:
        drafts.mkdir(parents=True, exist_ok=True)
        try:
            bundle, picture = teach(
                folder,
                Options(style, lone_line=answer),
                lambda _, done: pipe.send(TeachingStatus(style, "learning", done)),
            )
        except LoneLineError as line:
            pipe.send(TeachingStatus(style, "question", 1.0, str(line), "lone_line", picture=kept(line.picture)))
            return
        save_bundle(bundle, drafts / ".teaching")
        teaching, unfit = bundle.manifest.teaching, bundle.manifest.unfit
        outcome = TeachingStatus(
            style,
            "unfit" if unfit else "ready",
            1.0,
            unfit.message if unfit else None,
            unfit.cause if unfit else None,
            sees={trial.kind: trial.found / trial.tried for trial in teaching.trial if trial.tried},
            same_place=tuple(finding.kind for finding in teaching.same_place),
            picture=kept(picture),
            bundle_path=drafts / ".teaching",
        )
    except (InputError, OSError) as error:
        outcome = TeachingStatus(style, "failed", message=str(error).removeprefix(f"{folder}: "))
    pipe.send(outcome)
