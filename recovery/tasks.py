import logging

from celery import shared_task
from celery.signals import worker_ready, worker_shutting_down

from recovery.worker import heartbeats, loop
from recovery.worker.models import Kind

log = logging.getLogger(__name__)
log.setLevel(logging.INFO)


@shared_task(name="recovery.drain")
def drain(provider_id: int) -> None:
    loop.drain(provider_id)


@shared_task(name="recovery.heartbeat")
def heartbeat() -> None:
    heartbeats.beat(Kind.WORKER)


@worker_ready.connect
def say_ready(**_: object) -> None:
    log.info("The worker is ready.")


@worker_shutting_down.connect
def stop_claiming(**_: object) -> None:
    """On SIGTERM the calls under way are finished and recorded, and no others start."""
    loop.stopping.set()
