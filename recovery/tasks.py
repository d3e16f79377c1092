from celery import shared_task
from celery.signals import worker_shutting_down

from recovery import executor


@shared_task(name="recovery.drain")
def drain(provider_id: int) -> None:
    executor.drain(provider_id)


@worker_shutting_down.connect
def stop_claiming(**_: object) -> None:
    """On SIGTERM the calls under way are finished and recorded, and no others start."""
    executor.stopping.set()
