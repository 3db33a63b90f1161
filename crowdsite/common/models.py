from django.db import models


class Pulse(models.Model):
    """When a kind of background process last showed that it is alive."""

    name = models.CharField(max_length=40, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
