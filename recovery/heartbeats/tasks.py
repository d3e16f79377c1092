from celery import shared_task

from recovery.heartbeats import pulse
from recovery.heartbeats.models import Kind


@shared_task(name="recovery.heartbeat")
def heartbeat() -> None:
    pulse.beat(Kind.WORKER)
