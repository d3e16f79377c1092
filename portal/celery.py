import os

from celery import Celery
from celery.signals import worker_init

from portal.processes import collect_less

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # Django's checks load every page, which a worker never serves

app = Celery("streetdesk")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()  # for every thread, since wake-ups are published from threads of their own


@worker_init.connect
def _loaded(**_: object) -> None:
    collect_less()
