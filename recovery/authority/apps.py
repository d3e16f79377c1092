from django.apps import AppConfig


class AuthorityConfig(AppConfig):
    name = "recovery.authority"
    verbose_name = "Organizations and permissions"
