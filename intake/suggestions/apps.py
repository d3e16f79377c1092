from django.apps import AppConfig


class SuggestionsConfig(AppConfig):
    name = "intake.suggestions"
    verbose_name = "Assistant"
