from django.apps import AppConfig
from django.db.models.signals import post_migrate


class RestoreConfig(AppConfig):
    name = "recovery.restore"
    verbose_name = "Restores"

    def ready(self) -> None:
        from recovery.ledger import fence_status

        post_migrate.connect(fence_status.settle_new_ledger, sender=self)
