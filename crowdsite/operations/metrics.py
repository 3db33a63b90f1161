"""The site's state for Prometheus. It is read from the database, so any web process gives the same."""

import shutil
from collections.abc import Iterator, Mapping
from datetime import datetime

from django.conf import settings
from django.db.models import Count, Min, Sum
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from redis import RedisError

from crowdsite.celery import app
from crowdsite.common.health import pulses
from crowdsite.common.jobs import Job, job_models
from crowdsite.labeling.models import Lease, Queue
from crowdsite.projects.models import Member, Project


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_Site())
    return generate_latest(registry)


class _Site(Collector):
    def collect(self) -> Iterator[Metric]:
        given = Member.objects.aggregate(n=Sum("answered", default=0))["n"]
        yield _gauge("answers", "Stored answers.", given)
        yield _gauge("items", "Stored items.", Queue.objects.aggregate(n=Sum("size", default=0))["n"])
        held = Lease.objects.filter(held=True, expires_at__gt=timezone.now())
        yield _gauge("active_workers", "Workers who hold an item.", held.values("member").distinct().count())
        projects = dict(Project.objects.values_list("status").annotate(n=Count("*")).order_by())
        yield _gauges(
            "projects", "Projects.", "status", {s: projects.get(s, 0) for s in Project.Status.values}
        )
        alive = {pulse.name: pulse.alive for pulse in pulses()}
        lengths = _queue_lengths()
        yield _gauges("up", "Whether a part runs.", "part", alive | {"broker": bool(lengths)})
        yield _gauges("queued_messages", "Messages waiting in the broker.", "queue", lengths)
        free = shutil.disk_usage(settings.DATA_DIR).free
        yield _gauge("disk_free_bytes", "Room left in the data folder.", free)
        yield from _jobs()


def _jobs() -> Iterator[Metric]:
    counts = GaugeMetricFamily("crowdsite_jobs", "Background jobs.", labels=["kind", "status"])
    waits = {}
    shown = [Job.Status.QUEUED, Job.Status.RUNNING, Job.Status.FAILED]
    for model in job_models():
        kind = model.__name__.lower()
        jobs = model._default_manager.filter(status__in=shown).values_list("status").order_by()
        found = {status: rest for status, *rest in jobs.annotate(n=Count("*"), oldest=Min("created_at"))}
        for status in shown:
            counts.add_metric([kind, status], found[status][0] if status in found else 0)
        waits[kind] = _age(found[Job.Status.QUEUED][1]) if Job.Status.QUEUED in found else 0
    yield counts
    yield _gauges("oldest_queued_job_seconds", "The age of the oldest job that waits.", "kind", waits)


def _queue_lengths() -> dict[str, float]:
    try:
        with app.connection_for_read() as connection:
            client = connection.default_channel.client
            return {name: client.llen(name) for name in settings.CELERY_TASK_QUEUES}
    except (BrokerError, RedisError):
        return {}


def _age(moment: datetime) -> float:
    return (timezone.now() - moment).total_seconds()


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"crowdsite_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"crowdsite_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
