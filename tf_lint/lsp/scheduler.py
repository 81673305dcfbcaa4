"""When each document is checked.

An edited document is checked at once, alone. Edits that come meanwhile share the next check. When the
typing pauses, a second process checks what else the edits may have changed, and each document's callers.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tf_lint.lsp.documents import Document, Documents
from tf_lint.lsp.records import Request, Survey
from tf_lint.lsp.settings import ClientSettings
from tf_lint.lsp.worker import CheckFailedError, Worker

_PAUSE_SECONDS = 0.2


class Scheduler:
    def __init__(
        self,
        documents: Documents,
        settings: ClientSettings,
        workers: tuple[Worker, Worker],
        on_checked: Callable[[Document], None],
        complain: Callable[[str], None],
    ) -> None:
        self._documents = documents
        self._settings = settings
        self._foreground, self._background = workers
        self._on_checked = on_checked
        self._complain = complain
        self._revision = 0
        self._edited_task: asyncio.Task[None] | None = None
        self._others_task: asyncio.Task[None] | None = None
        self._progress = asyncio.Event()
        self._told: set[str] = set()
        self._complaints: set[str] = set()
        """Those that hold at this revision."""

    def changed(self, edited: Document | None = None) -> None:
        """Call it after any change of a text, a setting or the disk."""
        self._revision += 1
        self._complaints = set()
        if edited:
            edited.edited = self._revision
        if self._edited_task is None or self._edited_task.done():
            self._edited_task = asyncio.create_task(self._check_edited())
        if self._others_task:
            self._others_task.cancel()
        self._others_task = asyncio.create_task(self._check_others())
        self._progress.set()

    async def current(self, uri: str) -> Document | None:
        """The document with this text or cell, once its marks are for its present text."""
        while (document := self._documents.holding(uri)) and document.checked < document.edited:
            self._progress.clear()
            await self._progress.wait()
        return document

    async def ask(self, job: str, document: Document, *arguments: object) -> Any:
        """Of the background process. `None` if that failed, or if any text has changed meanwhile."""
        request = self._request(document)
        try:
            answer = await self._background.ask(job, request, *arguments)
        except CheckFailedError as error:
            self._tell(f"cannot fix {document.path.name}: {error}")
            return None
        is_current = all(other.edited <= request.revision for other in self._documents)
        return answer if is_current and document in self._documents else None

    async def _check_edited(self) -> None:
        await self._settings.loaded()
        while document := next((each for each in self._documents if each.checked < each.edited), None):
            await self._survey(self._foreground, "alone", document)

    async def _check_others(self) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        assert self._edited_task
        await asyncio.wait([self._edited_task])
        await self._settings.loaded()
        for document in self._documents:
            if document.checked < self._revision:
                await self._survey(self._background, "alone", document)
        for document in self._documents:
            causes = {cause for mark in document.marks for cause in mark.causes}
            while document.checked_with_callers < self._revision:
                await self._survey(self._background, "with_callers", document, causes)
        self._told &= self._complaints  # a setting that was mended is told again if it breaks again

    async def _survey(self, worker: Worker, job: str, document: Document, *arguments: object) -> None:
        request = self._request(document)
        try:
            survey: Survey = await worker.ask(job, request, *arguments)
        except CheckFailedError as error:
            subject = "the callers of " if job == "with_callers" else ""
            complaint = f"cannot check {subject}{document.path.name}: {error}"
            own = tuple(mark for mark in document.marks if subject and mark.role == "own")
            survey = replace(
                document.survey, marks=own, pending=frozenset(), complaints=frozenset([complaint])
            )
        if document.edited > request.revision or document not in self._documents:
            return
        document.checked = request.revision
        if job == "with_callers" and not survey.pending:
            document.checked_with_callers = request.revision
        self._progress.set()
        self._documents.record(document, survey, request.revision)
        for complaint in sorted(survey.complaints):
            self._tell(complaint)
        self._on_checked(document)

    def _request(self, document: Document) -> Request:
        # Of two links to one file, the later wins.
        files = {each.path: each.as_open_file() for each in reversed(list(self._documents))}
        folder = self._settings.folder_of(document.path)
        settings = self._settings.of(folder)
        return Request(document.path, self._revision, files, self._documents.encoding, folder, settings)

    def _tell(self, complaint: str) -> None:
        self._complaints.add(complaint)
        if complaint not in self._told:
            self._told.add(complaint)
            self._complain(complaint)
