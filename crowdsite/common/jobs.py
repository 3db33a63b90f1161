"""Background work whose state is a database row. The broker only carries a hint to look at it."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from typing import ClassVar, Self

from django.apps import apps
from django.db import Error, connection, models, transaction
from django.db.models import F
from django.utils import timezone

from aggregation.errors import InputError
from crowdsite.common.db import is_outage, writing

logger = logging.getLogger(__name__)

HEARTBEAT = timedelta(seconds=5)
PRESUMED_DEAD = timedelta(seconds=30)
RESEND_AFTER = timedelta(seconds=20)


class Superseded(Exception):
    """This process was presumed dead, and its job has been failed or given to another."""


def send(task: str, *arguments: object) -> None:
    """Queue a task once the transaction commits. Without a broker, `Job.recover` sends it later."""

    def publish() -> None:
        # Imported here, so that commands which send nothing start sooner.
        from kombu.exceptions import OperationalError as BrokerError

        from crowdsite.celery import app

        try:
            app.send_task(task, arguments, retry=False)
        except (BrokerError, Error) as error:  # choosing its queue reads the database
            logger.warning("%s was not queued, and will be later: %s", task, error)

    transaction.on_commit(publish)


class Job(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    task: ClassVar[str]  # the Celery task that takes this row's id
    max_attempts: ClassVar[int] = 3

    status = models.CharField(max_length=8, choices=Status, default=Status.QUEUED, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    heartbeat_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    def send(self) -> None:
        send(self.task, self.pk)

    @classmethod
    def claim(cls, pk: int) -> Self | None:
        """Of several deliveries of one message, exactly one gets the job."""
        now, job = timezone.now(), cls._default_manager.filter(pk=pk)
        with writing():
            won = job.filter(status=cls.Status.QUEUED).update(
                status=cls.Status.RUNNING, attempts=F("attempts") + 1, started_at=now, heartbeat_at=now
            )
            return job.get() if won else None

    @classmethod
    def recover(cls) -> None:
        """Retry or fail jobs whose process died, and resend those whose message may be lost."""
        now, jobs = timezone.now(), cls._default_manager
        silent = jobs.filter(status=cls.Status.RUNNING, heartbeat_at__lt=now - PRESUMED_DEAD)
        if silent.exists():
            with writing():
                silent.filter(attempts__gte=cls.max_attempts).update(
                    status=cls.Status.FAILED, finished_at=now, error="The background worker stopped midway."
                )
                silent.update(status=cls.Status.QUEUED)
        for job in list(jobs.filter(status=cls.Status.QUEUED, heartbeat_at__lt=now - RESEND_AFTER)):
            with writing():
                jobs.filter(pk=job.pk).update(heartbeat_at=now)
                job.send()

    @classmethod
    def presume_dead(cls) -> None:
        """For when no worker and no message can be left: `recover` then need not wait for silence."""
        with writing():
            unfinished = cls._default_manager.filter(status__in=[cls.Status.QUEUED, cls.Status.RUNNING])
            unfinished.update(heartbeat_at=timezone.now() - PRESUMED_DEAD)

    def record(self, **fields: object) -> None:
        """Save fields while the job is still ours. Inside a transaction, this fences its other writes."""
        with nullcontext() if connection.in_atomic_block else writing():
            if not self._while_mine().update(heartbeat_at=timezone.now(), **fields):
                raise Superseded
        for name, value in fields.items():
            setattr(self, name, value)

    @contextmanager
    def working(self) -> Iterator[None]:
        """Keep the heartbeat going, and record how the work ends."""
        stop, started = threading.Event(), time.monotonic()
        pulse = threading.Thread(target=self._beat_until, args=(stop,), daemon=True)
        pulse.start()
        try:
            yield
            self.record(status=self.Status.DONE, finished_at=timezone.now())
            logger.info("%s is done after %.1f s", self, time.monotonic() - started)
        except Superseded:
            logger.warning("%s was taken over by another process", self)
        except InputError as error:
            self._fail(str(error))
        except Exception as error:
            logger.exception("%s failed", self)
            if (isinstance(error, Error) or is_outage(error)) and self.attempts < self.max_attempts:
                raise  # the storage may come back: the heartbeat ends and `recover` retries
            self._fail(f"{type(error).__name__}: {error}")
        finally:
            stop.set()
            pulse.join()

    def _fail(self, error: str) -> None:
        ending = {"status": self.Status.FAILED, "finished_at": timezone.now(), "error": error[:2000]}
        with writing():
            self._while_mine().update(**ending)

    def _while_mine(self) -> models.QuerySet[Self]:
        return type(self)._default_manager.filter(
            pk=self.pk, status=self.Status.RUNNING, attempts=self.attempts
        )

    def _beat_until(self, stop: threading.Event) -> None:
        while not stop.wait(HEARTBEAT.total_seconds()):
            try:
                with writing():
                    self._while_mine().update(heartbeat_at=timezone.now())
            except (Error, OSError) as error:
                logger.warning("%s missed a heartbeat: %s", self, error)
            finally:
                connection.close()


def job_models() -> list[type[Job]]:
    return [model for model in apps.get_models() if issubclass(model, Job)]
