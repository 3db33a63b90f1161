"""Whether the background processes are alive."""

import logging
import threading
import time
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import Error, connection
from django.utils import timezone

from crowdsite.common.db import writing
from crowdsite.common.models import Pulse

logger = logging.getLogger(__name__)

NAMES = ("worker", "beat")
INTERVAL = timedelta(seconds=10)


@dataclass(frozen=True)
class Health:
    name: str
    seen_at: datetime | None

    @property
    def alive(self) -> bool:
        return self.seen_at is not None and timezone.now() - self.seen_at < 3 * INTERVAL


def pulses() -> list[Health]:
    seen = dict(Pulse.objects.values_list("name", "seen_at"))
    return [Health(name, seen.get(name)) for name in NAMES]


def keep_pulse(name: str) -> None:
    def beat() -> None:
        while True:
            try:
                now = timezone.now()
                # Several processes share a name, and one of them writing is enough.
                if not Pulse.objects.filter(name=name, seen_at__range=(now - INTERVAL / 2, now)).exists():
                    with writing():
                        Pulse.objects.update_or_create(name=name, defaults={"seen_at": now})
            except (Error, OSError) as error:
                logger.warning("The %s could not record its pulse: %s", name, error)
                connection.close()
            time.sleep(INTERVAL.total_seconds())

    threading.Thread(target=beat, daemon=True).start()
