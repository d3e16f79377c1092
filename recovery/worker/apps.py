from django.apps import AppConfig


class WorkerConfig(AppConfig):
    name = "recovery.worker"
    label = "heartbeats"
