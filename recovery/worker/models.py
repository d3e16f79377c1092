from django.db import models


class Kind(models.TextChoices):
    SWEEP = "sweep"
    WORKER = "worker"


class Heartbeat(models.Model):
    kind = models.CharField(max_length=10, choices=Kind)
    host = models.TextField()
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "host"], name="one_heartbeat_per_kind_and_host")]

    def __str__(self) -> str:
        return f"{self.kind} on {self.host}"
